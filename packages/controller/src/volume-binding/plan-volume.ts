import {
  BOUND_BY_CONTROLLER_ANNOTATION,
  LOCAL_VOLUME_FINALIZER,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type PersistentVolumeStatus,
  PROVISIONED_BY_ANNOTATION,
  provisionedVolumeName,
  provisioningNodeOfVolume,
} from "@reddwarf/core";
import { annotated, type Step, warning } from "./step";

/** `claim` is the one that has the name in the volume's `claimRef`. */
export function planVolume(
  volume: PersistentVolume,
  claim: PersistentVolumeClaim | undefined,
  hasNode: (name: string) => boolean,
): Step {
  const step = planPhase(volume, claim);
  const node = provisioningNodeOfVolume(volume);
  return step.write || !node || hasNode(node) ? step : planWithoutNode(volume, node);
}

function planPhase(volume: PersistentVolume, claim: PersistentVolumeClaim | undefined): Step {
  const { metadata, spec } = volume;
  if (!spec.claimRef?.uid) return enter(volume, "Available");
  if (claim?.metadata.uid !== spec.claimRef.uid) return release(volume);
  if (!claim.spec.volumeName) return {};
  if (claim.spec.volumeName === metadata.name) return enter(volume, "Bound");

  // The claim took another. A volume that was made for it holds nothing, and any other is offered again.
  if (metadata.name === provisionedVolumeName(claim) && spec.persistentVolumeReclaimPolicy === "Delete")
    return release(volume);
  const wasChosen = metadata.annotations?.[BOUND_BY_CONTROLLER_ANNOTATION] !== undefined;
  const claimRef = wasChosen ? undefined : { ...spec.claimRef, uid: undefined };
  const unmarked = annotated(volume, { [BOUND_BY_CONTROLLER_ANNOTATION]: undefined });
  return { write: { volume: { ...unmarked, spec: { ...spec, claimRef } } } };
}

/** The binder itself deletes nothing: that is for the provisioner, which waits for this phase. */
function release(volume: PersistentVolume): Step {
  const { metadata, spec } = volume;
  const provisioner = metadata.annotations?.[PROVISIONED_BY_ANNOTATION];
  const fail = (reason: string, message: string) => {
    const step = enter(volume, "Failed", message);
    return step.write ? { ...step, note: warning(reason, message) } : step;
  };
  if (spec.persistentVolumeReclaimPolicy === "Recycle")
    return fail("VolumeFailedRecycle", "Reddwarf does not recycle volumes, so the data stays");
  if (spec.persistentVolumeReclaimPolicy === "Delete" && !provisioner && !spec.csi)
    return fail("VolumeFailedDelete", "no provisioner made this volume, so none deletes it: the data stays");
  return enter(volume, "Released");
}

/** The node may register again, so its volumes wait for it until someone deletes them. */
function planWithoutNode(volume: PersistentVolume, node: string): Step {
  const { metadata, spec, status } = volume;
  const { deletionTimestamp, finalizers = [] } = metadata;
  if (deletionTimestamp && status.phase !== "Bound" && finalizers.includes(LOCAL_VOLUME_FINALIZER)) {
    const others = finalizers.filter((name) => name !== LOCAL_VOLUME_FINALIZER);
    return { write: { volume: { ...volume, metadata: { ...metadata, finalizers: others } } } };
  }
  const message = `its node "${node}" is gone, and the data stays there at ${spec.local?.path ?? ""}`;
  return { note: warning("NodeGone", message) };
}

function enter(volume: PersistentVolume, phase: PersistentVolumeStatus["phase"], message?: string): Step {
  if (volume.status.phase === phase && (!message || volume.status.message === message)) return {};
  return { write: { volume: { ...volume, status: { phase, message } }, subresource: "status" } };
}
