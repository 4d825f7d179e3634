// The volumes that a node's agent provisions on its own disk. The agent makes them, and the API server holds it to this.
import type { Draft } from "./api/object";
import type { PersistentVolume, PersistentVolumeClaim, StorageClass } from "./api/types.generated";
import { HOSTNAME_LABEL } from "./node";
import {
  PROVISIONED_BY_ANNOTATION,
  SELECTED_NODE_ANNOTATION,
  STORAGE_PROVISIONER_ANNOTATION,
  waitsForConsumer,
} from "./volume-binding";

export const LOCAL_PROVISIONER = "reddwarf.io/local";
/** Keeps a deleted volume until its agent has applied the reclaim policy. */
export const LOCAL_VOLUME_FINALIZER = "reddwarf.io/local-volume";
/** A field selector of claims and volumes: the node whose agent provisions them. */
export const PROVISIONING_NODE_FIELD = "reddwarf.io/node";

export function provisionedVolumeName({ metadata }: PersistentVolumeClaim): string {
  return `pvc-${metadata.uid}`;
}

/** Empty unless an agent is asked for the claim's volume. */
export function provisioningNodeOfClaim({ metadata: { annotations = {} } }: PersistentVolumeClaim): string {
  const isLocal = annotations[STORAGE_PROVISIONER_ANNOTATION] === LOCAL_PROVISIONER;
  return isLocal ? (annotations[SELECTED_NODE_ANNOTATION] ?? "") : "";
}

/** Empty unless an agent has made the volume. */
export function provisioningNodeOfVolume({ metadata, spec }: PersistentVolume): string {
  if (metadata.annotations?.[PROVISIONED_BY_ANNOTATION] !== LOCAL_PROVISIONER) return "";
  return spec.nodeAffinity?.required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0] ?? "";
}

/** Why no agent can provision for this claim, if so. */
export function localRefusalOf(
  { spec }: PersistentVolumeClaim,
  storageClass: StorageClass,
): string | undefined {
  const subject = `the class "${storageClass.metadata.name}"`;
  const shared = spec.accessModes?.find((mode) => mode.endsWith("Many"));
  if (shared)
    return `${subject} keeps a volume on one node, and can't offer ${shared}: ask for ReadWriteOnce`;
  if (spec.volumeMode === "Block") return `${subject} makes file systems, and can't offer volumeMode Block`;
  const asked = (["selector", "dataSourceRef", "volumeAttributesClassName"] as const).find(
    (key) => spec[key],
  );
  if (asked) return `${subject} makes plain, empty volumes, and takes no claim with a ${asked}`;
  if (!waitsForConsumer(storageClass))
    return `${subject} needs volumeBindingMode WaitForFirstConsumer, since a pod decides on the node`;
  const option = (["parameters", "mountOptions"] as const).find(
    (key) => Object.keys(storageClass[key] ?? {})[0],
  );
  return option && `${subject} has ${option}, and ${LOCAL_PROVISIONER} takes none`;
}

export function localVolumeFor(
  claim: PersistentVolumeClaim,
  storageClass: StorageClass,
  { node, hostname, path }: { node: string; hostname: string; path: string },
): Draft<PersistentVolume> {
  const { namespace, name, uid } = claim.metadata;
  // Host names need not be unique, and kube-scheduler reads only the labels of a volume's affinity.
  const term = {
    matchExpressions: [{ key: HOSTNAME_LABEL, operator: "In" as const, values: [hostname] }],
    matchFields: [{ key: "metadata.name", operator: "In" as const, values: [node] }],
  };
  return {
    metadata: {
      name: provisionedVolumeName(claim),
      annotations: { [PROVISIONED_BY_ANNOTATION]: LOCAL_PROVISIONER },
      finalizers: [LOCAL_VOLUME_FINALIZER],
    },
    spec: {
      capacity: { storage: claim.spec.resources?.requests?.storage ?? "0" },
      accessModes: claim.spec.accessModes,
      volumeMode: "Filesystem",
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid },
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [term] } },
    },
  };
}

/** Whether the volume's claim is gone, and its policy has the data go too. */
export function isDueForDeletion({ spec, status }: PersistentVolume): boolean {
  const isReleased = status.phase === "Released" && spec.claimRef?.uid !== undefined;
  return isReleased && spec.persistentVolumeReclaimPolicy === "Delete";
}
