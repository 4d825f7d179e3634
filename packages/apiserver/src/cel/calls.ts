import type { ASTNode } from "@marcbachmann/cel-js";
import { CelError, fail } from "./budget";
import { authorization } from "./library/authorizer";
import { conversions } from "./library/conversions";
import { formats } from "./library/formats";
import { lists } from "./library/lists";
import { network } from "./library/network";
import { operators } from "./library/operators";
import { optionals } from "./library/optionals";
import { quantities } from "./library/quantities";
import { regex } from "./library/regex";
import { semver } from "./library/semver";
import { strings } from "./library/strings";
import { time } from "./library/time";
import type { Overload } from "./overload";
import { type Code, CompileError, type Frame } from "./scope";
import { commonType, DYN, isAssignable, isVariable, nameOf, substitute, type Type } from "./types";
import { sizeOf, typeNameOf, type Value } from "./values";

const LIBRARIES = [
  operators,
  conversions,
  optionals,
  strings,
  regex,
  lists,
  time,
  network,
  quantities,
  semver,
  formats,
  authorization,
];

const OVERLOADS = new Map<string, Overload[]>();
for (const overload of LIBRARIES.flat(2))
  OVERLOADS.set(overload.name, [...(OVERLOADS.get(overload.name) ?? []), overload]);

export const isFunction = (name: string): boolean => OVERLOADS.has(name);

/** Keeps the overloads that the types allow, and chooses among those by the values. */
export function compileCall(node: ASTNode, name: string, args: readonly Code[]): Code {
  const shown = name.replace(/^\./, "");
  const types = args.map(({ type }) => type);
  const all = OVERLOADS.get(name);
  if (!all) throw new CompileError(node, `undeclared reference to '${shown}'`);
  const fitting = all.flatMap((overload) => fit(overload, types) ?? []);
  if (fitting.length === 0) throw noOverload(node, shown, types);
  const overloads = fitting.map(({ overload }) => overload);
  checkLiterals(node, overloads, args);

  const run = (frame: Frame) => {
    const values = args.map((arg) => arg.run(frame));
    const overload = overloads.find(({ params }) => takes(params, values)) ?? fail("no such overload");
    frame.budget.charge(overload.cost ? Math.max(1, overload.cost(values.map(sizeOf))) : 1);
    return overload.run(values as never, frame.budget);
  };
  return {
    type: fitting.map(({ type }) => type).reduce((left, right) => commonType(left, right) ?? DYN),
    cost: costOfAll(args) + Math.max(...fitting.map(({ cost }) => cost)),
    run,
  };
}

export const costOfAll = (parts: readonly Code[]): number => parts.reduce((sum, { cost }) => sum + cost, 0);

export function noOverload(node: ASTNode, name: string, types: readonly Type[]): CompileError {
  const given = types.map(nameOf).join(", ");
  return new CompileError(node, `found no matching overload for '${name}' applied to '(${given})'`);
}

function fit(overload: Overload, types: readonly Type[]) {
  const { params, result, bound, estimate, cost } = overload;
  const variables = new Map<string, Type>();
  if (params.length !== types.length) return undefined;
  if (!params.every((param, index) => isAssignable(param, types[index] ?? DYN, variables))) return undefined;
  const type = substitute(result, variables);
  return {
    overload,
    type: bound?.(type, types) ?? type,
    cost: estimate?.(types) ?? cost?.(types.map(({ size = 0 }) => size)) ?? 1,
  };
}

function takes(params: readonly Type[], values: readonly Value[]): boolean {
  return params.every(
    (param, index) =>
      isVariable(param) || param.name === "dyn" || param.name === typeNameOf(values[index] ?? null),
  );
}

function checkLiterals(node: ASTNode, overloads: readonly Overload[], args: readonly Code[]): void {
  try {
    for (const overload of overloads) overload.checkLiterals?.(args.map(({ constant }) => constant));
  } catch (error) {
    throw error instanceof CelError ? new CompileError(node, error.message) : error;
  }
}
