import type { Field } from "../../validation/field";
import { validateNotNegative } from "../../validation/rules";

/** No number in a workload's status is negative, and none is greater than the one that it is a part of. */
export function validateCounts<Status extends object>(
  status: Status,
  partsOfWholes: readonly (readonly [part: keyof Status & string, whole: keyof Status & string])[],
  root: Field,
): void {
  const field = root.at("status");
  for (const [key, value] of Object.entries(status)) {
    if (typeof value === "number") validateNotNegative(value, field.at(key));
  }
  const count = (key: keyof Status) => Number(status[key] ?? 0);
  for (const [part, whole] of partsOfWholes) {
    if (count(part) > count(whole))
      field.at(part).invalid(count(part), `cannot be greater than status.${whole}`);
  }
}

export const READINESS_PARTS = [
  ["readyReplicas", "replicas"],
  ["availableReplicas", "replicas"],
  ["availableReplicas", "readyReplicas"],
] as const;

interface Hashing {
  status: { collisionCount?: number };
}

/** The count goes into the hash of a template, so a lower one would bring back a name that is taken. */
export function validateCollisionCount({ status }: Hashing, { status: old }: Hashing, root: Field): void {
  if (old.collisionCount === undefined || (status.collisionCount ?? -1) >= old.collisionCount) return;
  root.at("status").at("collisionCount").invalid(status.collisionCount, "cannot be decremented");
}
