import {
  isDueForDeletion,
  LOCAL_VOLUME_FINALIZER,
  type PersistentVolume,
  type PersistentVolumeClaim,
  requestedSizeOf,
  volumeSizeOf,
} from "@reddwarf/core";

export type Task =
  | { readonly op: "provision"; readonly claim: PersistentVolumeClaim }
  | { readonly op: "expand"; readonly volume: PersistentVolume; readonly claim: PersistentVolumeClaim }
  /** The data, and then the object. */
  | { readonly op: "delete"; readonly volume: PersistentVolume }
  /** The object goes, and the data stays. */
  | { readonly op: "let-go"; readonly volume: PersistentVolume }
  /** Neither a volume nor a claim has the name. */
  | { readonly op: "abandon" };

/** `claims` are those that are bound to the volume's name, or would give it to a new volume. */
export function plan(
  volume: PersistentVolume | undefined,
  claims: readonly PersistentVolumeClaim[],
): Task | undefined {
  if (!volume) {
    const claim = claims.find(({ metadata, spec }) => !spec.volumeName && !metadata.deletionTimestamp);
    return claim ? { op: "provision", claim } : { op: "abandon" };
  }
  const { metadata, spec, status } = volume;
  if (isDueForDeletion(volume)) return { op: "delete", volume };
  if (status.phase !== "Bound") {
    const isHeld = metadata.deletionTimestamp && metadata.finalizers?.includes(LOCAL_VOLUME_FINALIZER);
    return isHeld ? { op: "let-go", volume } : undefined;
  }
  const claim = claims.find((each) => each.metadata.uid === spec.claimRef?.uid);
  const hasGrown = claim && requestedSizeOf(claim).compare(volumeSizeOf(volume)) > 0;
  return hasGrown ? { op: "expand", volume, claim } : undefined;
}
