import type { Watcher } from "./cache/watcher";

/** Below this a timer would add more delay than the pause is worth. */
const PAUSE_MS_MIN = 1;
const PAUSE_MS_MAX = 100;
const PAUSE_PER_ROUND = 4;
/** So many commits at once mean that writers are waiting in line. */
const CROWD = 6;
const CROWD_PAUSE_MS = 20;
/** A pause ends early if the server has had next to nothing to do for this long. */
const LULL_MS = 4;
const LULL_UTILIZATION = 0.2;

/**
 * Wakes the watchers that have events. It pauses after a round that took long, or while many are writing. Watchers
 * then get their events in fewer, larger writes, and leave most of the time to other requests.
 */
export class Waker {
  private scheduled = false;
  private restUntilMs = 0;
  private isCrowded = false;

  constructor(private readonly ready: () => Set<Watcher>) {}

  schedule(commitCount: number): void {
    this.isCrowded = commitCount >= CROWD;
    if (this.scheduled || this.ready().size === 0) return;
    this.scheduled = true;
    this.wakeWhenRested();
  }

  private wakeWhenRested(): void {
    const pauseMs = this.restUntilMs - performance.now();
    if (pauseMs < PAUSE_MS_MIN) {
      queueMicrotask(this.wake);
      return;
    }
    const before = performance.eventLoopUtilization();
    const lookAgain = () => {
      if (performance.eventLoopUtilization(before).utilization < LULL_UTILIZATION) this.wake();
      else this.wakeWhenRested();
    };
    setTimeout(lookAgain, Math.min(pauseMs, LULL_MS));
  }

  private readonly wake = (): void => {
    this.scheduled = false;
    const beganMs = performance.now();
    const ready = this.ready();
    for (const watcher of ready) watcher.onReady();
    ready.clear();
    const endedMs = performance.now();
    const tookMs = endedMs - beganMs;
    const earnedMs = tookMs >= PAUSE_MS_MIN ? Math.min(tookMs * PAUSE_PER_ROUND, PAUSE_MS_MAX) : 0;
    this.restUntilMs = endedMs + Math.max(earnedMs, this.isCrowded ? CROWD_PAUSE_MS : 0);
  };
}
