// The kinds that the scheduler reads besides nodes and pods, and where each goes in the snapshot.
import {
  type ApiObject,
  jsonEqual,
  keyOf,
  type LabelSelector,
  Namespaces,
  PersistentVolumeClaims,
  PersistentVolumes,
  PodDisruptionBudgets,
  ReplicaSets,
  ReplicationControllers,
  requirementsOf,
  type Resource,
  type ResourceEvent,
  Services,
  StatefulSets,
  StorageClasses,
} from "@reddwarf/core";
import { classAnnotationOf } from "../classes/annotation";
import type { Change } from "./change";
import type { Snapshot } from "./snapshot";
import { identityOf } from "./trim";

export interface Source<T extends ApiObject = ApiObject> {
  readonly resource: Resource<T>;
  /** Cuts an object down to what `store` reads. */
  trim(object: T): T;
  store(snapshot: Snapshot, event: ResourceEvent<T>): Change | undefined;
}

function keptWhole<T extends ApiObject>(
  resource: Resource<T>,
  mapIn: (snapshot: Snapshot) => Map<string, T>,
  changeOf?: (object: T) => Change,
): Source<T> {
  return {
    resource,
    trim: (object) => ({ ...object, metadata: { ...object.metadata, managedFields: undefined } }),
    store(snapshot, { type, object }) {
      if (type === "DELETED") mapIn(snapshot).delete(keyOf(object.metadata));
      else mapIn(snapshot).set(keyOf(object.metadata), object);
      return changeOf?.(object);
    },
  };
}

function selecting<T extends ApiObject & { spec?: { selector?: unknown } }>(
  resource: Resource<T>,
  selectorOf: (object: T) => LabelSelector | undefined,
): Source<T> {
  return {
    resource,
    trim: ({ metadata, spec }) =>
      ({ metadata: identityOf(metadata), spec: { selector: spec?.selector } }) as T,
    store({ workloads }, { type, object, previous }) {
      if (previous && jsonEqual(previous.spec, object.spec)) return undefined;
      const { namespace = "", name } = object.metadata;
      const selector = type === "DELETED" ? [] : requirementsOf(selectorOf(object) ?? {});
      workloads.set(namespace, `${resource.kind}/${name}`, selector);
      return { kind: "workload" };
    },
  };
}

const namespaces: Source = {
  resource: Namespaces,
  trim: ({ metadata }) => ({
    metadata: { ...identityOf(metadata), labels: metadata.labels, annotations: classAnnotationOf(metadata) },
  }),
  store(snapshot, { type, object: { metadata }, previous }) {
    if (previous && jsonEqual(previous.metadata.labels, metadata.labels)) return undefined;
    if (type === "DELETED") snapshot.namespaces.delete(metadata.name);
    else snapshot.namespaces.set(metadata.name, metadata.labels);
    snapshot.census.reset();
    return { kind: "namespace" };
  },
};

export const SOURCES: readonly Source[] = [
  namespaces,
  keptWhole(
    PersistentVolumeClaims,
    ({ storage }) => storage.claims,
    ({ metadata }) => ({ kind: "storage", claim: keyOf(metadata) }),
  ),
  keptWhole(
    PersistentVolumes,
    ({ storage }) => storage.volumes,
    ({ spec: { claimRef } }) => ({ kind: "storage", claim: claimRef && keyOf({ name: "", ...claimRef }) }),
  ),
  keptWhole(
    StorageClasses,
    ({ storage }) => storage.classes,
    () => ({ kind: "storage" }),
  ),
  keptWhole(PodDisruptionBudgets, ({ budgets }) => budgets),
  selecting(Services, ({ spec }) => ({ matchLabels: spec.selector })),
  selecting(ReplicationControllers, ({ spec }) => ({ matchLabels: spec.selector })),
  selecting(ReplicaSets, ({ spec }) => spec.selector),
  selecting(StatefulSets, ({ spec }) => spec.selector),
];
