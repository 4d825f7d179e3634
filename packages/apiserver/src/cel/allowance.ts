import { createContext, Script } from "node:vm";

const ALLOWED_MS = 500;
const SLOWDOWN_MAX = 100;

const call = new Script("work()");
const caller = createContext({ work: undefined });

/**
 * The time for all the checks of one write, or for one policy. They hold up the whole server, and their cost only
 * approximates how long. It is processor time, which unlike a clock's doesn't shrink on a busy host.
 */
export class Allowance {
  readonly complaint = `the checks up to here took more than ${ALLOWED_MS} ms of processor time`;
  private leftMs = ALLOWED_MS;
  private last = reading();

  /** Cheap enough to ask at every step. */
  get isSpent(): boolean {
    if (this.leftMs > 0 && performance.now() - this.last.clockMs >= this.leftMs) this.settle();
    return this.leftMs <= 0;
  }

  /** For work that is done once on behalf of all writes, and so must not make the first one fail. */
  freeOfCharge<T>(work: () => T): T {
    this.settle();
    try {
      return work();
    } finally {
      this.last = reading();
    }
  }

  /**
   * For work that can't ask `isSpent` as it goes. Gives undefined if the time runs out. The work may be stopped
   * at any point, even without its `finally` blocks, and be begun again. It costs a thread's start.
   */
  cutShort<T>(work: () => T): T | undefined {
    this.settle();
    for (let slowdown = 1; this.leftMs > 0;) {
      const timeout = Math.ceil(this.leftMs * slowdown);
      caller.work = work;
      try {
        return call.runInContext(caller, { timeout, displayErrors: false }) as T;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      } finally {
        caller.work = undefined;
      }
      // That time-out goes by the clock. What is left is stretched by as much as the host has just held us up.
      slowdown = Math.min(timeout / this.settle(), SLOWDOWN_MAX);
    }
    return undefined;
  }

  /** Returns the time used since the last call. Processor time includes other threads', so the clock caps it. */
  private settle(): number {
    const now = reading();
    const usedMs = Math.min(now.clockMs - this.last.clockMs, now.processorMs - this.last.processorMs);
    this.leftMs -= usedMs;
    this.last = now;
    return usedMs;
  }
}

function reading() {
  const { user, system } = process.cpuUsage();
  return { clockMs: performance.now(), processorMs: (user + system) / 1000 };
}
