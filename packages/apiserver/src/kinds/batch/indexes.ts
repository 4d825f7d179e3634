import type { IndexRange } from "@reddwarf/core";

export function haveCommonIndex(some: readonly IndexRange[], others: readonly IndexRange[]): boolean {
  const all = [...some, ...others].sort(([a], [b]) => a - b);
  return all.some(([first], index) => first <= (all[index - 1]?.[1] ?? -1));
}

export const INDEXES_RULE = "must be rising indexes and ranges below completions, such as 1,3-5";
