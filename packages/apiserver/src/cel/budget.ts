/** An expression that doesn't compile, or a run that has no result. */
export class CelError extends Error {
  override readonly name: string = "CelError";
}

/** Unlike other errors, `||`, `&&`, `all` and `exists` never pass over this one. */
export class OverBudget extends CelError {
  override readonly name = "OverBudget";
}

export function fail(message: string): never {
  throw new CelError(message);
}

const RUN_COST_MAX = 1_000_000;
/** Costs only approximate time. This stops what they underrate. */
const RUNNING_MS_MAX = 3000;
const COST_BETWEEN_CLOCK_READS = 500;

/** What all the expressions that judge one request may cost together, in Kubernetes' units. */
export class Budget {
  private spent = 0;
  private limit = 0;
  private nextClockRead = 0;
  private leftMs = RUNNING_MS_MAX;
  private deadlineMs: number | undefined;

  constructor(private readonly total = 10_000_000) {}

  get isExhausted(): boolean {
    return this.spent > this.total || this.leftMs < 0;
  }

  /** Runs one expression, which has a limit of its own. It may run within another. */
  meter<T>(run: () => T): T {
    const { limit, deadlineMs: outer, spent } = this;
    const deadlineMs = outer ?? performance.now() + this.leftMs;
    this.deadlineMs = deadlineMs;
    this.limit = Math.min(spent + RUN_COST_MAX, this.total);
    try {
      return run();
    } finally {
      this.limit = Math.min(limit + this.spent - spent, this.total);
      this.deadlineMs = outer;
      this.leftMs = deadlineMs - performance.now();
    }
  }

  /** To be called before the work that it pays for. */
  charge(cost: number): void {
    this.spent += cost;
    if (this.spent > this.limit) throw new OverBudget("operation cancelled: actual cost limit exceeded");
    if (this.spent < this.nextClockRead) return;
    if (performance.now() > (this.deadlineMs ?? Infinity))
      throw new OverBudget(`operation cancelled: it ran for more than ${RUNNING_MS_MAX} ms`);
    this.nextClockRead = this.spent + COST_BETWEEN_CLOCK_READS;
  }
}

/** The cost of going once through so many characters or items. */
export function traversal(size = 0): number {
  return Math.ceil(size / 10);
}
