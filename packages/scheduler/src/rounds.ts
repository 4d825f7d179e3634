/** Between rounds, bindings go out and events come in. */
const ROUND_MS = 10;
const STEPS_PER_ROUND = 256;

/** Runs steps until none is left, and lets go of the thread in between. */
export class Rounds {
  private isDue = false;

  /** `step` returns whether it found something to do. */
  constructor(
    private readonly step: () => boolean,
    private readonly signal: AbortSignal,
  ) {}

  get isIdle(): boolean {
    return !this.isDue;
  }

  request(): void {
    if (this.isDue) return;
    this.isDue = true;
    // By then, all events that arrived together have been seen, and the event loop has not turned.
    queueMicrotask(this.run);
  }

  private readonly run = (): void => {
    const end = performance.now() + ROUND_MS;
    for (let count = 1; !this.signal.aborted && this.step(); count++) {
      if (count < STEPS_PER_ROUND && performance.now() < end) continue;
      setImmediate(this.run);
      return;
    }
    this.isDue = false;
  };
}
