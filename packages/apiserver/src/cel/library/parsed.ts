import { fail } from "../budget";
import { define, type Overload, SCAN } from "../overload";
import type { Atom } from "../values";

/** `quantity(text)` and `isQuantity(text)`, and so on for each type that is read from a string. */
export function parsedType(
  type: string,
  parse: (text: string, flag?: boolean) => Atom | undefined,
  params = "string",
): Overload[] {
  const read = ([text, flag]: [string, boolean?]) =>
    parse(text, flag) ?? fail(`${JSON.stringify(text.slice(0, 100))} is not a valid ${type}`);
  // Kubernetes' estimate overlooks that `isURL` reads its argument, and we must not refuse more than it does.
  const testing = type === "URL" ? { ...SCAN, estimate: () => 1 } : SCAN;
  return [
    ...define(`${type.toLowerCase()}(${params}): ${type}`, read, SCAN),
    ...define(
      `is${type}(${params}): bool`,
      (args: [string, boolean?]) => parse(...args) !== undefined,
      testing,
    ),
  ];
}

export function orderedType<T>(type: string, compare: (left: T, right: T) => number): Overload[] {
  const order = ([left, right]: [Atom<T>, Atom<T>]) => compare(left.value, right.value);
  return [
    ...define(`${type}.compareTo(${type}): int`, (args) => BigInt(Math.sign(order(args)))),
    ...define(`${type}.isLessThan(${type}): bool`, (args) => order(args) < 0),
    ...define(`${type}.isGreaterThan(${type}): bool`, (args) => order(args) > 0),
  ];
}
