import type { Allowance } from "./allowance";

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
const COST_BETWEEN_CLOCK_READS = 100;

/** What all the expressions that judge one request may cost together, in Kubernetes' units. */
export class Budget {
  private spent = 0;
  private limit = 0;
  private nextClockRead = 0;

  constructor(
    readonly allowance: Allowance,
    private readonly total = 10_000_000,
  ) {}

  /** Runs one expression, which has a limit of its own. It may run within another. */
  meter<T>(run: () => T): T {
    if (this.allowance.isSpent) this.failAsLate();
    const { limit, spent } = this;
    this.limit = Math.min(spent + RUN_COST_MAX, this.total);
    try {
      return run();
    } finally {
      this.limit = Math.min(limit + this.spent - spent, this.total);
    }
  }

  /** To be called before the work that it pays for. */
  charge(cost: number): void {
    this.spent += cost;
    if (this.spent > this.limit) throw new OverBudget("operation cancelled: actual cost limit exceeded");
    if (this.spent < this.nextClockRead) return;
    if (this.allowance.isSpent) this.failAsLate();
    this.nextClockRead = this.spent + COST_BETWEEN_CLOCK_READS;
  }

  failAsLate(): never {
    throw new OverBudget(`operation cancelled: ${this.allowance.complaint}`);
  }
}

/** The cost of going once through so many characters or items. */
export function traversal(size = 0): number {
  return Math.ceil(size / 10);
}
