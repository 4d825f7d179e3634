import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import type { Allowance } from "./allowance";
import { type Budget, CelError, fail } from "./budget";
import { compileNode } from "./compile";
import { fromJson } from "./json-values";
import { CompileError, Scope } from "./scope";
import { isAssignable, nameOf, type Type } from "./types";
import { typeNameOf, type Value } from "./values";

export { Allowance } from "./allowance";
export { Budget, CelError, OverBudget } from "./budget";
export { Authorizer, AUTHORIZER, RESOURCE_CHECK } from "./library/authorizer";
export { type CelSchema, occurrencesMax, typeOfSchema } from "./schema";
export { BOOL, DYN, optionalOf, STRING, type Type } from "./types";
export { LazyFields, type Value } from "./values";

/** The most that one rule of a CRD may be estimated to cost, over all the places where it can apply. */
export const RULE_ESTIMATE_MAX = 10_000_000;
/** The same for all the rules of one schema. */
export const SCHEMA_ESTIMATE_MAX = 100_000_000;
const LENGTH_MAX = 100_000;

export interface Program {
  readonly type: Type;
  /** The most that one run can cost, given the bounds of the variables' types. */
  readonly estimatedCost: number;
  uses(variable: string): boolean;
  /** Takes JSON, which it reads as the variables' types say. Throws a CelError, which may be an OverBudget. */
  run(variables: Readonly<Record<string, unknown>>, budget: Budget): Value;
}

const parser = new Environment({
  enableOptionalTypes: true,
  limits: { maxListElements: LENGTH_MAX, maxMapEntries: LENGTH_MAX },
});

/** Throws a CelError that says what is wrong, and where. One that was stored has compiled before, and needs no allowance. */
export function compile(
  source: string,
  variables: Readonly<Record<string, Type>>,
  result?: Type,
  allowance?: Allowance,
): Program {
  const declared = Object.entries(variables);
  const scope = Scope.of(declared);
  const { type, cost, run } = locatingErrors(source, () => {
    if (!allowance) return compileNode(parse(source), scope);
    const tree = allowance.isSpent ? fail(allowance.complaint) : parse(source);
    return allowance.cutShort(() => compileNode(tree, scope)) ?? fail(allowance.complaint);
  });
  if (result && !isAssignable(result, type))
    throw new CelError(`must evaluate to ${nameOf(result)}, not ${nameOf(type)}`);
  return {
    type,
    estimatedCost: cost,
    uses: (name) => scope.used.has(name),
    run(given, budget) {
      const slots = declared.map(([name, type]) =>
        scope.used.has(name) ? fromJson(given[name], type) : null,
      );
      const value = budget.meter(() => run({ slots, budget }));
      if (result && typeNameOf(value) !== result.name)
        throw new CelError(`must evaluate to ${nameOf(result)}, not ${typeNameOf(value)}`);
      return value;
    },
  };
}

function parse(source: string): ASTNode {
  if (source.length > LENGTH_MAX) throw new CelError(`an expression has at most ${LENGTH_MAX} characters`);
  return parser.parse(source).ast;
}

function locatingErrors<T>(source: string, work: () => T): T {
  const located = (offset: number, message: string) => {
    const lines = source.slice(0, offset).split("\n");
    return new CelError(`ERROR: <input>:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${message}`);
  };
  try {
    return work();
  } catch (error) {
    if (error instanceof CompileError) throw located(error.offset, error.message);
    if (error instanceof ParseError) throw located(error.range?.start ?? 0, `Syntax error: ${error.summary}`);
    if (error instanceof RangeError) throw new CelError("the expression is nested too deeply");
    throw error;
  }
}
