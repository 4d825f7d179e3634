import { type Backoff, backoffMs } from "@reddwarf/client";

/**
 * Paces the replacement of pods that keep ending in the same place, such as a node that rejects each at once.
 * A place's first is replaced at once, and the wait doubles with each further one.
 */
export class Replacements {
  /** The place that was noted last comes last. */
  private readonly places = new Map<string, { count: number; heldUntilMs: number }>();

  constructor(private readonly backoff: Backoff) {}

  heldUntilMs(place: string): number {
    return this.places.get(place)?.heldUntilMs ?? 0;
  }

  note(place: string, nowMs: number): void {
    const isRecent = ({ heldUntilMs }: { heldUntilMs: number }) => nowMs < heldUntilMs + this.backoff.maxMs;
    const known = this.places.get(place);
    const count = known && isRecent(known) ? known.count + 1 : 1;
    this.places.delete(place);
    for (const [other, entry] of this.places) {
      if (isRecent(entry)) break;
      this.places.delete(other);
    }
    this.places.set(place, { count, heldUntilMs: nowMs + backoffMs(this.backoff, count) });
  }
}
