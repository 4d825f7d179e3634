import { type Budget, fail, traversal } from "../budget";
import { byIdentity, compare, equal } from "../equality";
import { define, likeFirst, SCAN, type Traits } from "../overload";
import { contentOf } from "../types";
import { type Counted, duration, int, List, sizeOf, typeNameOf, uint, type Value } from "../values";
import { contains } from "./operators";

const ORDERED = ["int", "uint", "double", "bool", "string", "bytes", "timestamp", "duration"];
const ZEROS: Record<string, Value> = { int: 0n, uint: uint(0n), double: 0, duration: duration(0n) };

const EACH_ITEM: Traits = {
  cost: ([size = 0]) => size,
  estimate: ([list]) => (list?.size ?? 0) * (1 + traversal(contentOf(list).size)),
};
const REORDERING: Traits = {
  cost: EACH_ITEM.cost,
  bound: (result, [list]) => (list?.params ? list : result),
};
const EACH_PAIR: Traits = { estimate: ([left, right]) => 1 + (left?.size ?? 0) * (right?.size ?? 0) };

function paidCompare(left: Value, right: Value, budget: Budget): number {
  budget.charge(1 + (sizeOf(left) + sizeOf(right)) / 100);
  return compare(left, right);
}

export function sortedBy(pairs: (readonly [key: Value, item: Value])[], budget: Budget): List {
  return List.of(pairs.sort(([left], [right]) => paidCompare(left, right, budget)).map(([, item]) => item));
}

const extreme =
  (name: string, sign: number) =>
  ([list]: [List], budget: Budget) =>
    list.size === 0
      ? fail(`${name} called on empty list`)
      : list.toArray().reduce((best, item) => (paidCompare(item, best, budget) * sign > 0 ? item : best));

function add(left: Value, right: Value): Value {
  const type = typeNameOf(left);
  if (type !== typeNameOf(right) || !(type in ZEROS)) return fail("no such overload");
  if (typeof left === "bigint") return int(left + (right as bigint));
  if (typeof left === "number") return left + (right as number);
  return (type === "uint" ? uint : duration)((left as Counted).value + (right as Counted).value);
}

function flatten(list: List, depth: bigint, budget: Budget): Value[] {
  if (depth < 0) fail("level must be non-negative");
  budget.charge(list.size + 1);
  return list
    .toArray()
    .flatMap((item) => (item instanceof List && depth > 0 ? flatten(item, depth - 1n, budget) : [item]));
}

function slice([list, start, end]: [List, bigint, bigint]): List {
  if (start < 0 || start > end || end > list.size)
    fail(`cannot slice(${start}, ${end}) a list of ${list.size}`);
  return List.of(list.toArray().slice(Number(start), Number(end)));
}

function range([size]: [bigint], budget: Budget): List {
  const length = Math.max(0, Number(size));
  budget.charge(length);
  return new List(length, BigInt);
}

function includesAll(list: List, wanted: List, budget: Budget): boolean {
  budget.charge(traversal(wanted.size));
  return wanted.toArray().every((item) => contains(list, item, budget));
}

const position =
  (method: "findIndex" | "findLastIndex") =>
  ([list, wanted]: [List, Value], budget: Budget) =>
    BigInt(list.toArray()[method]((item) => equal(item, wanted, budget)));

export const lists = [
  ...ORDERED.flatMap((type) => [
    define(`list<${type}>.min(): ${type}`, extreme("min", -1), EACH_ITEM),
    define(`list<${type}>.max(): ${type}`, extreme("max", 1), EACH_ITEM),
    define(
      `list<${type}>.isSorted(): bool`,
      ([list]: [List], budget) =>
        list.toArray().every((item, at) => at === 0 || paidCompare(list.at(at - 1), item, budget) <= 0),
      EACH_ITEM,
    ),
    define(
      `list<${type}>.sort(): list<${type}>`,
      ([list]: [List], budget) =>
        sortedBy(
          list.toArray().map((item) => [item, item]),
          budget,
        ),
      REORDERING,
    ),
  ]),
  ...Object.entries(ZEROS).map(([type, zero]) =>
    define(
      `list<${type}>.sum(): ${type}`,
      ([list]: [List]) => (list.size > 0 ? list.toArray().reduce(add) : zero),
      EACH_ITEM,
    ),
  ),
  define("list<T>.indexOf(T): int", position("findIndex"), EACH_ITEM),
  define("list<T>.lastIndexOf(T): int", position("findLastIndex"), EACH_ITEM),
  define("list<T>.slice(int, int): list<T>", slice, SCAN),
  define("list<T>.reverse(): list<T>", ([list]: [List]) => List.of(list.toArray().reverse()), REORDERING),
  define(
    "list<T>.distinct(): list<T>",
    ([list]: [List], budget) => List.of([...byIdentity(list.toArray(), [], budget).values()]),
    REORDERING,
  ),
  define(
    "list<dyn>.flatten(int?): list<dyn>",
    ([list, depth = 1n]: [List, bigint?], budget) => List.of(flatten(list, depth, budget)),
    { bound: likeFirst },
  ),
  define("lists:range(int): list<int>", range),
  define(
    "sets:contains(list<T>, list<T>): bool",
    (args: [List, List], budget) => includesAll(...args, budget),
    EACH_PAIR,
  ),
  define(
    "sets:equivalent(list<T>, list<T>): bool",
    ([left, right]: [List, List], budget) =>
      includesAll(left, right, budget) && includesAll(right, left, budget),
    EACH_PAIR,
  ),
  define(
    "sets:intersects(list<T>, list<T>): bool",
    ([left, right]: [List, List], budget) => left.toArray().some((item) => contains(right, item, budget)),
    { ...EACH_PAIR, cost: SCAN.cost },
  ),
];
