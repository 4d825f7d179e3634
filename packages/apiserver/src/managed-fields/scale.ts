// A Scale has no entries of its own. It borrows those of its workload, as far as they concern `spec.replicas`.
import type { ApiObject } from "@reddwarf/core";
import { disown, entriesOf, type Entry, entryFor, withEntry } from "./entries";
import { type FieldSet, intersection, LEAF, union } from "./field-set";

const REPLICAS: FieldSet = { "f:spec": { "f:replicas": LEAF } };

export function ownersOfReplicas(object: ApiObject, apiVersion: string): Entry[] {
  const owners = entriesOf(object).filter(({ fieldsV1 }) => intersection(REPLICAS, fieldsV1));
  return owners.map((entry) => ({ ...entry, apiVersion, fieldsV1: REPLICAS }));
}

/** The workload's entries, with its replicas owned as they are in `scale`. */
export function entriesAfterScaling(workload: ApiObject, scale: ApiObject): readonly Entry[] {
  return ownersOfReplicas(scale, workload.apiVersion ?? "").reduce(
    (entries, owner) =>
      withEntry(entries, owner, union(entryFor(entries, owner)?.fieldsV1, REPLICAS), owner.time),
    disown(entriesOf(workload), REPLICAS),
  );
}
