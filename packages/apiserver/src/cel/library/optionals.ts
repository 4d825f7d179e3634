import { fail } from "../budget";
import { define, SCAN } from "../overload";
import { Atom, List, Mapping, Optional, type Value } from "../values";

function isZero(value: Value): boolean {
  if (value instanceof List) return value.size === 0;
  if (value instanceof Mapping) return value.keys().length === 0;
  if (value instanceof Atom) return value.identity === 0n;
  return value instanceof Uint8Array ? value.length === 0 : !value;
}

function unwrap([list]: [List]): List {
  const values = list
    .toArray()
    .map((item) => (item instanceof Optional ? item.value : fail("no such overload")));
  return List.of(values.filter((value) => value !== undefined));
}

const itemAt = (list: List, index: number) => new Optional(list.size > 0 ? list.at(index) : undefined);

export const optionals = [
  define("optional:of(T): optional<T>", ([value]: [Value]) => new Optional(value)),
  define(
    "optional:ofNonZeroValue(T): optional<T>",
    ([value]: [Value]) => new Optional(isZero(value) ? undefined : value),
  ),
  define("optional:none(): optional<T>", () => Optional.NONE),
  define("optional<T>.hasValue(): bool", ([{ value }]: [Optional]) => value !== undefined),
  define("optional<T>.value(): T", ([{ value }]: [Optional]) =>
    value === undefined ? fail("optional.none() dereference") : value,
  ),
  define("optional:unwrap(list<optional<T>>): list<T>", unwrap, { ...SCAN, estimate: () => 1 }),
  define("list<optional<T>>.unwrapOpt(): list<T>", unwrap, { ...SCAN, estimate: () => 1 }),
  define("list<T>.first(): optional<T>", ([list]: [List]) => itemAt(list, 0)),
  define("list<T>.last(): optional<T>", ([list]: [List]) => itemAt(list, list.size - 1)),
];
