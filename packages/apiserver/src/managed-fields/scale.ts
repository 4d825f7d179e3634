// A Scale has no entries of its own. It borrows those of its workload, as far as they concern `spec.replicas`.
import type { ApiObject } from "@reddwarf/core";
import { disown, entriesOf, type Entry, entryFor, withEntry } from "./entries";
import { type FieldSet, intersection, LEAF, union } from "./field-set";

/** Where a Scale and every built-in workload have their replicas. */
export const SPEC_REPLICAS: readonly string[] = ["spec", "replicas"];

const fieldAt = (keys: readonly string[]) =>
  keys.reduceRight<FieldSet>((below, key) => ({ [`f:${key}`]: below }), LEAF);

export function ownersOfReplicas(object: ApiObject, apiVersion: string, keys: readonly string[]): Entry[] {
  const owners = entriesOf(object).filter(({ fieldsV1 }) => intersection(fieldAt(keys), fieldsV1));
  return owners.map((entry) => ({ ...entry, apiVersion, fieldsV1: fieldAt(SPEC_REPLICAS) }));
}

/** The workload's entries, with its replicas owned as they are in `scale`. */
export function entriesAfterScaling(
  workload: ApiObject,
  scale: ApiObject,
  keys: readonly string[],
): readonly Entry[] {
  const replicas = fieldAt(keys);
  return ownersOfReplicas(scale, workload.apiVersion ?? "", SPEC_REPLICAS).reduce(
    (entries, owner) =>
      withEntry(entries, owner, union(entryFor(entries, owner)?.fieldsV1, replicas), owner.time),
    disown(entriesOf(workload), replicas),
  );
}
