import type { ApiObject } from "@reddwarf/core";

/** Compares by code unit, as times and names need, and not by locale. */
export function compare<T extends string | number>(left: T, right: T): number {
  return left < right ? -1 : Number(left > right);
}

export function oldestFirst({ metadata: left }: ApiObject, { metadata: right }: ApiObject): number {
  return compare(left.creationTimestamp, right.creationTimestamp) || compare(left.name, right.name);
}
