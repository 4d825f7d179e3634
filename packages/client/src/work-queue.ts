import { type Backoff, backoffMs } from "./backoff";

export interface WorkQueueOptions {
  readonly work: (key: string) => Promise<void>;
  /** Told of each failure. The key is tried again after a back-off. */
  readonly onError: (key: string, error: unknown, failuresInARow: number) => void;
  readonly concurrency: number;
  readonly signal: AbortSignal;
  readonly retry?: Backoff;
}

const RETRY = { firstMs: 10, maxMs: 30_000 };

/** Works on keys in the order added. A key never runs twice at once, and adding it while it waits is free. */
export class WorkQueue {
  /** Resolves when the signal has fired and the work in progress has ended. */
  readonly stopped: Promise<void>;
  /** How often work has failed. */
  retries = 0;
  private readonly waiting = new Set<string>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly addedWhileRunning = new Set<string>();
  private readonly failures = new Map<string, number>();
  private readonly timers = new Map<string, { dueMs: number; timer: NodeJS.Timeout }>();
  private dispatchPending = false;

  constructor(private readonly options: WorkQueueOptions) {
    this.stopped = aborted(options.signal).then(async () => {
      for (const { timer } of this.timers.values()) clearTimeout(timer);
      await Promise.all(this.running.values());
    });
  }

  get length(): number {
    return this.waiting.size;
  }

  add(key: string): void {
    if (this.running.has(key)) {
      this.addedWhileRunning.add(key);
      return;
    }
    this.waiting.add(key);
    if (this.dispatchPending) return;
    this.dispatchPending = true;
    // Events that arrived together are all in the cache by then, and cause one run.
    queueMicrotask(() => {
      this.dispatchPending = false;
      this.dispatch();
    });
  }

  /** Of several delays for one key, the earliest holds. */
  addAfter(key: string, delayMs: number): void {
    const dueMs = Date.now() + delayMs;
    const earlier = this.timers.get(key);
    if (this.options.signal.aborted || (earlier && earlier.dueMs <= dueMs)) return;
    clearTimeout(earlier?.timer);
    const fire = () => {
      this.timers.delete(key);
      this.add(key);
    };
    // Node fires a longer timer at once.
    this.timers.set(key, { dueMs, timer: setTimeout(fire, Math.min(delayMs, 2 ** 31 - 1)) });
  }

  private dispatch(): void {
    for (const key of this.waiting) {
      if (this.running.size >= this.options.concurrency || this.options.signal.aborted) return;
      this.waiting.delete(key);
      this.running.set(key, Promise.resolve(key).then(this.run));
    }
  }

  private readonly run = async (key: string): Promise<void> => {
    const { work, onError, signal, retry = RETRY } = this.options;
    try {
      await work(key);
      this.failures.delete(key);
    } catch (error) {
      const failures = (this.failures.get(key) ?? 0) + 1;
      this.failures.set(key, failures);
      this.retries++;
      if (!signal.aborted) onError(key, error, failures);
      this.addAfter(key, backoffMs(retry, failures));
    }
    this.running.delete(key);
    if (this.addedWhileRunning.delete(key)) this.waiting.add(key);
    this.dispatch();
  };
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener(
      "abort",
      () => {
        resolve();
      },
      { once: true },
    );
  });
}
