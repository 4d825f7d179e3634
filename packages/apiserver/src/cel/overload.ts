import type { Budget } from "./budget";
import { DYN, type Type } from "./types";
import type { Value } from "./values";

/** One form of a function or an operator. A method's receiver is its first argument. */
export interface Overload extends Traits {
  /** A method's begins with a dot. */
  readonly name: string;
  readonly params: readonly Type[];
  readonly result: Type;
  readonly run: (args: never, budget: Budget) => Value;
}

export interface Traits {
  /** From the arguments' sizes. It is both estimated and charged. Without it, a call costs 1. */
  readonly cost?: (sizes: readonly number[]) => number;
  /** Where the estimate is not `cost` of the greatest sizes. */
  readonly estimate?: (args: readonly Type[]) => number;
  /** Adds the bounds of the result to its type. */
  readonly bound?: (result: Type, args: readonly Type[]) => Type;
  /** Throws a CelError if the arguments that are literals can never work. */
  readonly checkLiterals?: (args: readonly (Value | undefined)[]) => void;
}

const SIGNATURE = /^(?:([\w<>,]+)(?=\.\w+\())?(\S+?)\((.*)\): (\S+)$/;

/**
 * Reads a signature such as `size(list<T>): int` or `string.indexOf(string, int?): int`. A parameter with `?`
 * may be left out. A function in a namespace has a colon: `sets:contains`.
 */
export function define(signature: string, run: Overload["run"], traits: Traits = {}): Overload[] {
  const [, receiver, name = "", list = "", result = ""] = SIGNATURE.exec(signature) ?? [];
  const params = [receiver ?? "", ...list.split(", ")].filter(Boolean);
  const forms = list.endsWith("?") ? [params.slice(0, -1), params] : [params];
  return forms.map((form) => ({
    name: name.replace(":", "."),
    params: form.map((param) => parseType(param.replace("?", ""))),
    result: parseType(result),
    run,
    ...traits,
  }));
}

function parseType(text: string): Type {
  const [, name = text, inner] = /^(\w+)<(.*)>$/.exec(text) ?? [];
  return inner ? { name, params: inner.split(",").map(parseType) } : { name };
}

/** For a result that is no larger than the first argument. */
export const likeFirst: Traits["bound"] = (result, [first = DYN]) => ({ ...result, size: first.size });

/** For a result that is no larger than the arguments together. */
export const likeAll: Traits["bound"] = (result, args) => ({
  ...result,
  size: args.reduce((sum, { size = 0 }) => sum + size, 0),
});

/** For what reads its first argument once. */
export const SCAN: Traits = { cost: ([size = 0]) => Math.ceil(size / 10), bound: likeFirst };
