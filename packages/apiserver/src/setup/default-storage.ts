import {
  DEFAULT_STORAGE_CLASS_ANNOTATIONS,
  type Draft,
  isDefaultStorageClass,
  LOCAL_PROVISIONER,
  type Namespace,
  Namespaces,
  type StorageClass,
  StorageClasses,
} from "@reddwarf/core";
import { lookUp, lookUpAll } from "../kinds/storage";
import type { Store } from "../store/store";

/** It can't be deleted, so it can remember that the class was offered. */
export const SEED_RECORD = { name: "kube-system" };
const SEEDED_ANNOTATION = "reddwarf.io/storage-class-seeded";

/** Undefined once a cluster has had it: from then on it is the administrator's to change or delete. */
export function storageClassToSeed(
  store: Store,
): (Draft<StorageClass> & { metadata: { name: string } }) | undefined {
  if (lookUp(store, Namespaces, SEED_RECORD)?.metadata.annotations?.[SEEDED_ANNOTATION]) return undefined;
  const hasDefault = lookUpAll(store, StorageClasses).some(isDefaultStorageClass);
  return {
    metadata: {
      name: "local",
      annotations: hasDefault ? undefined : { [DEFAULT_STORAGE_CLASS_ANNOTATIONS[0]]: "true" },
    },
    provisioner: LOCAL_PROVISIONER,
    volumeBindingMode: "WaitForFirstConsumer",
    reclaimPolicy: "Delete",
    allowVolumeExpansion: true,
  };
}

export function markSeeded(namespace: Namespace): Namespace | undefined {
  const { metadata } = namespace;
  if (metadata.annotations?.[SEEDED_ANNOTATION]) return undefined;
  const annotations = { ...metadata.annotations, [SEEDED_ANNOTATION]: "true" };
  return { ...namespace, metadata: { ...metadata, annotations } };
}
