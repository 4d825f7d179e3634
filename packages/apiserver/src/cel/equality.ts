import { type Budget, fail, traversal } from "./budget";
import { Atom, type Counted, List, Mapping, numberOf, Optional, typeNameOf, type Value } from "./values";

/** Pays as it goes, since a small expression can build a value with very many leaves. */
export function equal(left: Value, right: Value, budget: Budget): boolean {
  if (typeof left === "string") {
    budget.charge(typeof right === "string" ? (1 + Math.min(left.length, right.length) / 10) / 10 : 0.1);
    return left === right;
  }
  budget.charge(0.2);
  if (numberOf(left) !== undefined) return numberOf(right) !== undefined && compare(left, right) === 0;
  if (typeNameOf(left) !== typeNameOf(right)) return false;
  if (left instanceof Atom) return left.identity === (right as Atom).identity;
  if (left instanceof List) return equalLists(left, right as List, budget);
  if (left instanceof Mapping) return equalMappings(left, right as Mapping, budget);
  if (left instanceof Optional) return equalOrAbsent(left.value, (right as Optional).value, budget);
  if (!(left instanceof Uint8Array)) return left === right;
  budget.charge(traversal(left.length) / 10);
  return compare(left, right) === 0;
}

function equalOrAbsent(left: Value | undefined, right: Value | undefined, budget: Budget): boolean {
  return left === undefined || right === undefined ? left === right : equal(left, right, budget);
}

function equalMappings(left: Mapping, right: Mapping, budget: Budget): boolean {
  const keys = left.keys();
  return (
    keys.length === right.keys().length &&
    keys.every((key) => equalOrAbsent(left.get(key), right.get(key), budget))
  );
}

function equalLists(left: List, right: List, budget: Budget): boolean {
  if (left.size !== right.size) return false;
  if (left.keys) {
    const others = byIdentity(right.toArray(), left.keys, budget);
    return [...byIdentity(left.toArray(), left.keys, budget)].every(([identity, item]) =>
      equalOrAbsent(item, others.get(identity), budget),
    );
  }
  for (let index = 0; index < left.size; index++)
    if (!equal(left.at(index), right.at(index), budget)) return false;
  return true;
}

/** The items of a set, or of a list with keys. A later one takes the place of an earlier one like it. */
export function byIdentity(
  items: readonly Value[],
  keys: readonly string[],
  budget: Budget,
): Map<string, Value> {
  const identify = (item: Value) =>
    keys.length > 0 && item instanceof Mapping
      ? keys.map((key) => spell(item.get(key) ?? null, budget)).join()
      : spell(item, budget);
  return new Map(items.map((item) => [identify(item), item]));
}

/** A text that is the same for equal values. */
function spell(value: Value, budget: Budget): string {
  budget.charge(0.5);
  if (value instanceof List)
    return `[${value
      .toArray()
      .map((item) => spell(item, budget))
      .join()}]`;
  if (value instanceof Optional) return value.value === undefined ? "?" : `?${spell(value.value, budget)}`;
  if (value instanceof Mapping) {
    const entries = value
      .keys()
      .map((key) => `${spell(key, budget)}:${spell(value.get(key) ?? null, budget)}`);
    return `{${entries.sort().join()}}`;
  }
  if (typeof value !== "object" && typeof value !== "string") return String(value);
  if (value instanceof Atom) return String(numberOf(value) ?? `${value.typeName}(${value.identity})`);
  const text = JSON.stringify(value instanceof Uint8Array ? [Buffer.from(value).toString("hex")] : value);
  budget.charge(text.length / 100);
  return text;
}

/** Negative if `left` comes first. NaN if either is NaN. */
export function compare(left: Value, right: Value): number {
  const [first, second] = [numberOf(left), numberOf(right)];
  if (first !== undefined && second !== undefined) return order(first, second);
  const type = typeNameOf(left);
  if (type !== typeNameOf(right)) return fail("no such overload");
  // By code point, which is not the order of JavaScript's `<`.
  if (type === "string") return Buffer.compare(Buffer.from(left as string), Buffer.from(right as string));
  if (type === "bytes") return Buffer.compare(left as Uint8Array, right as Uint8Array);
  if (type === "bool") return Number(left) - Number(right);
  if (type === "timestamp" || type === "duration")
    return order((left as Counted).value, (right as Counted).value);
  return fail("no such overload");
}

export function order<T extends bigint | number | string>(left: T, right: T): number {
  return left < right ? -1 : left > right ? 1 : left >= right ? 0 : NaN;
}
