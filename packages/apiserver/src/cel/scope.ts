import type { ASTNode } from "@marcbachmann/cel-js";
import { type Budget, CelError, OverBudget } from "./budget";
import type { Type } from "./types";
import type { Value } from "./values";

/** The state of one run. */
export interface Frame {
  /** The variables, where the scope put them. */
  readonly slots: Value[];
  readonly budget: Budget;
}

/** A part of an expression, checked, priced and ready to run. */
export interface Code {
  readonly type: Type;
  readonly cost: number;
  readonly run: (frame: Frame) => Value;
  /** Set if it is a literal. */
  readonly constant?: Value;
}

export class CompileError extends Error {
  readonly offset: number;

  constructor(node: ASTNode, message: string) {
    super(message);
    this.offset = node.pos;
  }
}

export type Declaration = readonly [name: string, type: Type];

/** The variables that a part of an expression sees. */
export class Scope {
  private constructor(
    private readonly declared: readonly Declaration[],
    private readonly globalCount: number,
    /** Those of the outermost scope that the expression mentions. */
    readonly used: Set<string>,
  ) {}

  static of(globals: readonly Declaration[]): Scope {
    return new Scope(globals, globals.length, new Set());
  }

  get nextSlot(): number {
    return this.declared.length;
  }

  with(locals: readonly Declaration[]): Scope {
    return new Scope([...this.declared, ...locals], this.globalCount, this.used);
  }

  variable(name: string): Code | undefined {
    const slot = this.declared.findLastIndex(([declared]) => declared === name);
    const type = this.declared[slot]?.[1];
    if (!type) return undefined;
    if (slot < this.globalCount) this.used.add(name);
    const run = ({ slots, budget }: Frame) => {
      budget.charge(1);
      return slots[slot] ?? null;
    };
    return { type, cost: 1, run };
  }
}

/** Making an error takes about as long as this many steps. */
const ERROR_COST = 50;

/** A condition's verdict, or its error, which counts only if no other condition settles the matter. */
export function verdictOf({ run }: Code, frame: Frame): boolean | CelError {
  try {
    const value = run(frame);
    if (typeof value === "boolean") return value;
    throw new CelError("no such overload");
  } catch (error) {
    if (!(error instanceof CelError) || error instanceof OverBudget) throw error;
    frame.budget.charge(ERROR_COST);
    return error;
  }
}

export function holds(condition: Code, frame: Frame): boolean {
  const verdict = verdictOf(condition, frame);
  if (typeof verdict !== "boolean") throw verdict;
  return verdict;
}
