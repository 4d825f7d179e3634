import {
  bestVolumeFor,
  BIND_COMPLETED_ANNOTATION,
  BOUND_BY_CONTROLLER_ANNOTATION,
  isDefaultStorageClass,
  isReservedFor,
  jsonEqual,
  LOCAL_PROVISIONER,
  type PersistentVolume,
  type PersistentVolumeClaim,
  provisioningNodeOfClaim,
  provisioningNodeOfVolume,
  SELECTED_NODE_ANNOTATION,
  STORAGE_PROVISIONER_ANNOTATION,
  storageClassNameOf,
  volumeMismatch,
  waitsForConsumer,
} from "@reddwarf/core";
import { planProvisioning, type Supply } from "./plan-provisioning";
import { annotated, type Step, warning } from "./step";

/** A binding is written to the volume first. That write picks one claim, however many want the volume. */
export function planClaim(claim: PersistentVolumeClaim, supply: Supply): Step {
  const { metadata, spec } = claim;
  const named = spec.volumeName ? supply.volume(spec.volumeName) : undefined;
  if (metadata.annotations?.[BIND_COMPLETED_ANNOTATION] !== undefined) return planBound(claim, named);
  // It would release the volume at once, and its policy might delete data that the claim never had.
  if (metadata.deletionTimestamp) return {};
  if (spec.volumeName) {
    const mismatch = named ? namedMismatch(named, claim, supply) : "does not exist";
    if (named && (!mismatch || named.spec.claimRef?.uid === metadata.uid)) return bind(claim, named);
    const reason = named && !named.spec.claimRef ? "VolumeMismatch" : "FailedBinding";
    return { note: warning(reason, `the volume "${spec.volumeName}" ${mismatch ?? ""}`) };
  }
  const reserved = supply.reservedFor(claim).filter((volume) => isReservedFor(volume, claim));
  // The scheduler chooses for these, and says so by reserving.
  const isDeferred = waitsForConsumer(supply.classes.get(storageClassNameOf(claim)));
  const volume = bestVolumeFor(claim, isDeferred ? reserved : [...reserved, ...supply.unreserved()]);
  return volume ? bind(claim, volume) : planProvisioning(claim, supply);
}

/** A manifest that pairs a claim and a volume without a class has not asked for the one that Reddwarf brings along. */
function namedMismatch(
  volume: PersistentVolume,
  claim: PersistentVolumeClaim,
  { classes }: Supply,
): string | undefined {
  const given = classes.get(storageClassNameOf(claim));
  const isUnasked = given?.provisioner === LOCAL_PROVISIONER && isDefaultStorageClass(given);
  const storageClassName = storageClassNameOf(volume) || (isUnasked ? given.metadata.name : "");
  return volumeMismatch({ ...volume, spec: { ...volume.spec, storageClassName } }, claim);
}

function bind(claim: PersistentVolumeClaim, volume: PersistentVolume): Step {
  const { namespace, name, uid, resourceVersion } = claim.metadata;
  const chosen = { [BOUND_BY_CONTROLLER_ANNOTATION]: "yes" };
  if (volume.spec.claimRef?.uid !== uid) {
    const claimRef = {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      namespace,
      name,
      uid,
      resourceVersion,
    };
    const marked = volume.spec.claimRef ? volume : annotated(volume, chosen);
    return { write: { volume: { ...marked, spec: { ...volume.spec, claimRef } } } };
  }
  const marked = annotated(claim, {
    [BIND_COMPLETED_ANNOTATION]: "yes",
    ...(!claim.spec.volumeName && chosen),
  });
  return { write: { claim: { ...marked, spec: { ...claim.spec, volumeName: volume.metadata.name } } } };
}

function planBound(claim: PersistentVolumeClaim, volume: PersistentVolume | undefined): Step {
  const { volumeName = "" } = claim.spec;
  if (!volume) return lose(claim, "ClaimLost", `its volume "${volumeName}" no longer exists`);
  if (volume.spec.claimRef && !isReservedFor(volume, claim))
    return lose(claim, "ClaimMisbound", `its volume "${volumeName}" now belongs to another claim`);
  if (!volume.spec.claimRef?.uid) return claim.metadata.deletionTimestamp ? {} : bind(claim, volume);
  // Only that phase protects the volume from deletion.
  if (volume.status.phase !== "Bound") return {};

  const node = provisioningNodeOfVolume(volume);
  if (node && provisioningNodeOfClaim(claim) !== node) {
    // A claim that took over a retained volume becomes its agent's to expand.
    const marks = { [SELECTED_NODE_ANNOTATION]: node, [STORAGE_PROVISIONER_ANNOTATION]: LOCAL_PROVISIONER };
    return { write: { claim: annotated(claim, marks) } };
  }
  // Any other provisioner's resizer reports a new size itself, once the file system has grown.
  const capacity = node || claim.status.phase !== "Bound" ? volume.spec.capacity : claim.status.capacity;
  const status = { ...claim.status, phase: "Bound" as const, accessModes: volume.spec.accessModes, capacity };
  return jsonEqual(status, claim.status)
    ? {}
    : { write: { claim: { ...claim, status }, subresource: "status" } };
}

function lose(claim: PersistentVolumeClaim, reason: string, message: string): Step {
  if (claim.status.phase === "Lost") return {};
  return {
    write: { claim: { ...claim, status: { phase: "Lost" } }, subresource: "status" },
    note: warning(reason, message),
  };
}
