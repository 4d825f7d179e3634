// The slider's scale. The last minutes matter most, and history may be a week long, so it is finer towards now.

export const SLIDER_STEPS = 240;
const FINEST_MS = 60_000;

export class TimeScale {
  private readonly length: number;

  constructor(
    startMs: number,
    private readonly endMs: number,
  ) {
    this.length = Math.log1p(Math.max(endMs - startMs, 1) / FINEST_MS);
  }

  /** From 0 at the start of history to 1 for now. */
  shareOf(timeMs: number): number {
    return Math.max(0, 1 - Math.log1p(Math.max(this.endMs - timeMs, 0) / FINEST_MS) / this.length);
  }

  timeAt(share: number): number {
    return Math.round(this.endMs - Math.expm1((1 - share) * this.length) * FINEST_MS);
  }
}
