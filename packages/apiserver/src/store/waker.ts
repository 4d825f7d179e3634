import type { Watcher } from "./cache/watcher";

/** Below this a timer would add more delay than the pause is worth. */
const PAUSE_MS_MIN = 1;
const PAUSE_MS_MAX = 50;
const PAUSE_PER_ROUND = 4;

/**
 * Wakes the watchers that have events. After a round that took long it pauses for several times as long: a
 * large audience then gets its events in fewer, larger writes, and leaves most of the time to other requests.
 */
export class Waker {
  private scheduled = false;
  private restUntilMs = 0;

  constructor(private readonly ready: () => Set<Watcher>) {}

  schedule(): void {
    if (this.scheduled || this.ready().size === 0) return;
    this.scheduled = true;
    const pauseMs = this.restUntilMs - performance.now();
    if (pauseMs >= PAUSE_MS_MIN) setTimeout(this.wake, pauseMs);
    else queueMicrotask(this.wake);
  }

  private readonly wake = (): void => {
    this.scheduled = false;
    const beganMs = performance.now();
    const ready = this.ready();
    for (const watcher of ready) watcher.onReady();
    ready.clear();
    const endedMs = performance.now();
    const tookMs = endedMs - beganMs;
    if (tookMs >= PAUSE_MS_MIN) this.restUntilMs = endedMs + Math.min(tookMs * PAUSE_PER_ROUND, PAUSE_MS_MAX);
  };
}
