// Kubernetes' protocol between the scheduler, the binder and provisioners, and which volume serves which claim.
import type {
  ObjectMeta,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
} from "./api/types.generated";
import { matchesLabels, requirementsOf } from "./label-selector";
import { Quantity } from "./quantity";
import { STORAGE_CLASS_ANNOTATION } from "./quota/charge";

/** On a claim, from the scheduler: where to provision. A provisioner that can't takes it off again. */
export const SELECTED_NODE_ANNOTATION = "volume.kubernetes.io/selected-node";
/** On a claim, from the binder: both sides of the binding are written. */
export const BIND_COMPLETED_ANNOTATION = "pv.kubernetes.io/bind-completed";
/** On a claim or a volume: its half of the binding was not a user's choice, and may be undone. */
export const BOUND_BY_CONTROLLER_ANNOTATION = "pv.kubernetes.io/bound-by-controller";
/** On a claim, from the binder: who is asked for a volume. */
export const STORAGE_PROVISIONER_ANNOTATION = "volume.kubernetes.io/storage-provisioner";
/** On a volume: who made it, and so is the one to delete it. */
export const PROVISIONED_BY_ANNOTATION = "pv.kubernetes.io/provisioned-by";
/** The provisioner of a class whose volumes are all written by hand. */
export const NO_PROVISIONER = "kubernetes.io/no-provisioner";

export const DEFAULT_STORAGE_CLASS_ANNOTATIONS = [
  "storageclass.kubernetes.io/is-default-class",
  "storageclass.beta.kubernetes.io/is-default-class",
] as const;

/** Empty for none. */
export function storageClassNameOf({ metadata, spec }: PersistentVolume | PersistentVolumeClaim): string {
  return metadata.annotations?.[STORAGE_CLASS_ANNOTATION] ?? spec.storageClassName ?? "";
}

export function isDefaultStorageClass({ metadata }: { metadata: ObjectMeta }): boolean {
  return DEFAULT_STORAGE_CLASS_ANNOTATIONS.some((mark) => metadata.annotations?.[mark] === "true");
}

export function waitsForConsumer(storageClass: StorageClass | undefined): boolean {
  return storageClass?.volumeBindingMode === "WaitForFirstConsumer";
}

export function isClaimBound({ metadata, spec }: PersistentVolumeClaim): boolean {
  return Boolean(spec.volumeName) && metadata.annotations?.[BIND_COMPLETED_ANNOTATION] !== undefined;
}

/** Whether the volume's `claimRef` names this claim, and not an earlier one of its name. */
export function isReservedFor({ spec }: PersistentVolume, { metadata }: PersistentVolumeClaim): boolean {
  const { namespace, name, uid } = spec.claimRef ?? {};
  return name === metadata.name && namespace === metadata.namespace && (!uid || uid === metadata.uid);
}

export function requestedSizeOf({ spec }: PersistentVolumeClaim): Quantity {
  return Quantity.parse(spec.resources?.requests?.storage ?? 0);
}

export function volumeSizeOf({ spec }: PersistentVolume): Quantity {
  return Quantity.parse(spec.capacity?.storage ?? 0);
}

/** Why a volume can't serve a claim, in words that follow the volume's name. Undefined if it can. */
export function volumeMismatch(volume: PersistentVolume, claim: PersistentVolumeClaim): string | undefined {
  const { metadata, spec } = volume;
  if (spec.claimRef && !isReservedFor(volume, claim)) return "is reserved for another claim";
  if (metadata.deletionTimestamp) return "is being deleted";
  if (volumeSizeOf(volume).compare(requestedSizeOf(claim)) < 0) return "is too small";
  if ((spec.volumeMode ?? "Filesystem") !== (claim.spec.volumeMode ?? "Filesystem"))
    return "has another volumeMode";
  const lacking = claim.spec.accessModes?.find((mode) => !spec.accessModes?.includes(mode));
  if (lacking) return `lacks the access mode ${lacking}`;
  if ((spec.volumeAttributesClassName ?? "") !== (claim.spec.volumeAttributesClassName ?? ""))
    return "has another volumeAttributesClassName";
  // Whoever reserved it has made the choice that class and selector are there to guide.
  if (spec.claimRef) return undefined;
  if (storageClassNameOf(volume) !== storageClassNameOf(claim)) return "has another storageClassName";
  const { selector, volumeName } = claim.spec;
  if (selector && !volumeName && !matchesLabels(requirementsOf(selector), metadata.labels))
    return "does not match the selector";
  return undefined;
}

/**
 * The volume that is reserved for the claim, else the available one with the fewest access modes and then the
 * smallest. Node affinity is the caller's to filter by.
 */
export function bestVolumeFor(
  claim: PersistentVolumeClaim,
  volumes: Iterable<PersistentVolume>,
): PersistentVolume | undefined {
  let best: PersistentVolume | undefined;
  for (const volume of volumes) {
    if (!volume.spec.claimRef && volume.status.phase !== "Available") continue;
    if (!volumeMismatch(volume, claim) && (!best || closestFirst(volume, best) < 0)) best = volume;
  }
  return best;
}

function closestFirst(left: PersistentVolume, right: PersistentVolume): number {
  const firmness = ({ spec: { claimRef } }: PersistentVolume) => (claimRef?.uid ? 2 : Number(!!claimRef));
  return (
    firmness(right) - firmness(left) ||
    (left.spec.accessModes?.length ?? 0) - (right.spec.accessModes?.length ?? 0) ||
    volumeSizeOf(left).compare(volumeSizeOf(right)) ||
    (left.metadata.name < right.metadata.name ? -1 : 1)
  );
}
