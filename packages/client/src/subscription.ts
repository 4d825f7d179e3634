import type { ResourceEvent } from "@reddwarf/core";

/** One that returns a promise gets its next event when that has settled. Any other result is ignored. */
export type Subscriber<T> = (event: ResourceEvent<T>) => unknown;

/** A subscriber that is this far behind holds up its watch, until it has caught up by half. */
export const BACKLOG_MAX = 1000;

interface Waiting<T> {
  readonly event: ResourceEvent<T>;
  readonly sinceMs: number;
}

/** Hands events to one subscriber in order and one at a time, and keeps those that it isn't ready for. */
export class Subscription<T> {
  /** Told when it no longer holds up a watch. */
  readonly onRelief = new Set<() => void>();
  isFull = false;
  /** A queue as two stacks: `shift` on a long array would copy it. */
  private newest: Waiting<T>[] = [];
  private oldest: Waiting<T>[] = [];
  private isBusy = false;
  private isEnded = false;

  constructor(
    private readonly subscriber: Subscriber<T>,
    private readonly onError: (error: unknown) => void,
  ) {}

  get backlog(): number {
    return this.newest.length + this.oldest.length;
  }

  /** How long its next event has waited. */
  get lagMs(): number {
    const next = this.oldest.at(-1) ?? this.newest[0];
    return next ? performance.now() - next.sinceMs : 0;
  }

  push(event: ResourceEvent<T>): void {
    if (this.isEnded) return;
    if (this.isBusy) {
      this.newest.push({ event, sinceMs: performance.now() });
      this.isFull ||= this.backlog >= BACKLOG_MAX;
    } else {
      this.hand(event);
    }
  }

  end(): void {
    this.isEnded = true;
    this.newest = [];
    this.oldest = [];
    this.relieve();
  }

  private hand(event: ResourceEvent<T>): void {
    try {
      const result = this.subscriber(event);
      if (!(result instanceof Promise)) return;
      this.isBusy = true;
      void result.catch(this.onError).then(() => this.catchUp());
    } catch (error) {
      this.onError(error);
    }
  }

  private catchUp(): void {
    this.isBusy = false;
    for (let next = this.take(); next; next = this.take()) this.hand(next.event);
    if (this.isFull && this.backlog <= BACKLOG_MAX / 2) this.relieve();
  }

  private take(): Waiting<T> | undefined {
    if (this.isBusy) return undefined;
    if (this.oldest.length === 0) [this.oldest, this.newest] = [this.newest.reverse(), this.oldest];
    return this.oldest.pop();
  }

  private relieve(): void {
    this.isFull = false;
    for (const listener of this.onRelief) listener();
  }
}
