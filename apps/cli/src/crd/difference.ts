import { jsonEqual } from "@reddwarf/core";

export interface Difference {
  readonly where: string;
  readonly what: string;
  readonly isBreaking: boolean;
}

const show = (value: unknown) => (value === undefined ? "none" : JSON.stringify(value));

/** Nothing, if the two values are equal. */
export function changed(
  where: string,
  name: string,
  before: unknown,
  after: unknown,
  isBreaking: boolean,
): Difference[] {
  return jsonEqual(before, after)
    ? []
    : [{ where, what: `${name}: ${show(before)} -> ${show(after)}`, isBreaking }];
}

/** Of a set whose order means nothing. Losing a member breaks, unless members are restrictions. */
export function memberChanges(
  where: string,
  name: string,
  before: readonly unknown[] = [],
  after: readonly unknown[] = [],
  breaksWhen: "added" | "removed" = "removed",
): Difference[] {
  const only = (these: readonly unknown[], others: readonly unknown[], verb: string) =>
    these
      .filter((member) => !others.some((other) => jsonEqual(member, other)))
      .map((member) => ({ where, what: `${name} ${show(member)} ${verb}`, isBreaking: verb === breaksWhen }));
  return [...only(before, after, "removed"), ...only(after, before, "added")];
}

/** What only one side has, and what `compare` finds in the rest. Keys say where. */
export function inEither<T>(
  before: ReadonlyMap<string, T>,
  after: ReadonlyMap<string, T>,
  name: string,
  compare: (before: T, after: T, where: string) => Difference[],
): Difference[] {
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((where) => {
    const [was, is] = [before.get(where), after.get(where)];
    if (was && is) return compare(was, is, where);
    return [{ where, what: `${name} ${is ? "added" : "removed"}`, isBreaking: !is }];
  });
}
