import { type Budget, fail, traversal } from "../budget";
import { byIdentity, compare, equal } from "../equality";
import { define, likeAll, type Traits } from "../overload";
import type { Type } from "../types";
import { type Counted, int, List, type Mapping, uint, type Value } from "../values";

const NUMBERS = ["int", "uint", "double"];
const ORDERED_PAIRS = [
  ...NUMBERS.flatMap((left) => NUMBERS.map((right) => `${left}, ${right}`)),
  ...["string", "bytes", "bool", "timestamp", "duration"].map((type) => `${type}, ${type}`),
];

const RELATIONS: Record<string, (order: number) => boolean> = {
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

const WHOLE: Record<string, (left: bigint, right: bigint) => bigint> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => (right ? left / right : fail("division by zero")),
  "%": (left, right) => (right ? left % right : fail("modulus by zero")),
};

const shorter = (args: readonly Type[]) => traversal(Math.min(...args.map(({ size = 0 }) => size)));
const JOINING: Traits = { cost: ([left = 0, right = 0]) => traversal(left + right), bound: likeAll };

export function contains(list: List, wanted: Value, budget: Budget): boolean {
  for (let index = 0; index < list.size; index++) if (equal(wanted, list.at(index), budget)) return true;
  return false;
}

/** Sets are united, and lists with keys are merged. */
function concatenate([left, right]: [List, List], budget: Budget): List {
  const items = [...left.toArray(), ...right.toArray()];
  return List.of(left.keys ? [...byIdentity(items, left.keys, budget).values()] : items, left.keys);
}

export const operators = [
  define("!_(bool): bool", ([value]: [boolean]) => !value),
  define("-_(int): int", ([value]: [bigint]) => int(-value)),
  define("-_(double): double", ([value]: [number]) => -value),
  define("_==_(T, T): bool", (args: [Value, Value], budget) => equal(...args, budget), { estimate: shorter }),
  define("_!=_(T, T): bool", (args: [Value, Value], budget) => !equal(...args, budget), {
    estimate: shorter,
  }),
  ...Object.entries(RELATIONS).flatMap(([sign, holds]) =>
    ORDERED_PAIRS.map((pair) =>
      define(`_${sign}_(${pair}): bool`, (args: [Value, Value]) => holds(compare(...args)), {
        cost: (sizes) => traversal(Math.max(...sizes)) / 10,
        estimate: (args) => Math.max(1, shorter(args)),
      }),
    ),
  ),
  ...Object.entries(WHOLE).flatMap(([sign, apply]) => [
    define(`_${sign}_(int, int): int`, (args: [bigint, bigint]) => int(apply(...args))),
    define(`_${sign}_(uint, uint): uint`, ([left, right]: [Counted, Counted]) =>
      uint(apply(left.value, right.value)),
    ),
  ]),
  define("_+_(double, double): double", ([left, right]: [number, number]) => left + right),
  define("_-_(double, double): double", ([left, right]: [number, number]) => left - right),
  define("_*_(double, double): double", ([left, right]: [number, number]) => left * right),
  define("_/_(double, double): double", ([left, right]: [number, number]) => left / right),
  define("_+_(string, string): string", ([left, right]: [string, string]) => left + right, JOINING),
  define("_+_(bytes, bytes): bytes", (parts: Uint8Array[]) => Buffer.concat(parts), JOINING),
  define("_+_(list<T>, list<T>): list<T>", concatenate, {
    cost: ([left = 0, right = 0]) => (left + right) / 2,
    estimate: () => 1,
    bound: likeAll,
  }),
  define("@in(T, list<T>): bool", ([item, list]: [Value, List], budget) => contains(list, item, budget), {
    estimate: ([, list]) => list?.size ?? 0,
  }),
  define("@in(K, map<K,V>): bool", ([key, map]: [Value, Mapping]) => map.get(key) !== undefined),
];
