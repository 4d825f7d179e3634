import {
  controllerOf,
  isClaimBound,
  type PersistentVolumeClaim,
  storageClassNameOf,
  waitsForConsumer,
} from "@reddwarf/core";
import type { PodShape } from "../pod-shape";
import { concernsClaims } from "../snapshot/change";
import type { Storage } from "../snapshot/storage";
import { volumeChooserFor } from "../volumes/chooser";
import { describeUnmet, matchesNode } from "./node-affinity";
import { allOf, type Filter, FITS, type Plugin, unresolvable } from "./plugin";

/** A node must reach the pod's bound volumes, and have or be able to get one for each claim that waits. */
export const volumeBinding: Plugin = {
  name: "VolumeBinding",

  obstacleTo(shape, { storage }) {
    for (const name of shape.claims) {
      const obstacle = obstacleIn(name, shape, storage);
      if (obstacle) return obstacle;
    }
    return undefined;
  },

  clusterFilterFor(shape, { storage }) {
    if (shape.claims.length === 0) return undefined;
    const filters = shape.claims
      .flatMap((name) => storage.claim(shape.namespace, name) ?? [])
      .filter(isClaimBound)
      .flatMap((claim) => reaching(claim, storage) ?? []);
    const choose = volumeChooserFor(shape, storage);
    if (choose) {
      const unmet = unresolvable("node(s) didn't find available persistent volumes to bind", (node) => {
        const claim = choose(node).unmet?.metadata.name ?? "";
        return `no volume for the claim ${claim} is there, and none can be provisioned there`;
      });
      filters.push((node) => (choose(node).unmet ? unmet : FITS));
    }
    return allOf(filters);
  },

  isHelpedBy: concernsClaims,
};

function obstacleIn(name: string, { namespace, ephemeral }: PodShape, storage: Storage): string | undefined {
  const claim = storage.claim(namespace, name);
  const subject = `persistentvolumeclaim "${name}"`;
  const ownerUid = ephemeral?.claims.includes(name) ? ephemeral.ownerUid : undefined;
  if (!claim)
    return ownerUid
      ? `waiting for ephemeral volume controller to create the ${subject}`
      : `${subject} not found`;
  const { volumeName = "" } = claim.spec;
  if (claim.status.phase === "Lost")
    return `${subject} bound to non-existent persistentvolume "${volumeName}"`;
  if (claim.metadata.deletionTimestamp) return `${subject} is being deleted`;
  if (ownerUid && controllerOf(claim)?.uid !== ownerUid) return `${subject} was not created for this pod`;
  if (isClaimBound(claim)) return undefined;
  const isOursToMeet = !volumeName && waitsForConsumer(storage.classes.get(storageClassNameOf(claim)));
  return isOursToMeet ? undefined : "pod has unbound immediate PersistentVolumeClaims";
}

function reaching(
  { spec: { volumeName = "" } }: PersistentVolumeClaim,
  storage: Storage,
): Filter | undefined {
  const volume = storage.volumes.get(volumeName);
  if (!volume) {
    const reason = "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)";
    const missing = unresolvable(reason, () => `there is no volume ${volumeName}`);
    return () => missing;
  }
  const required = volume.spec.nodeAffinity?.required;
  if (!required) return undefined;
  const elsewhere = unresolvable(
    "node(s) didn't match PersistentVolume's node affinity",
    (node) => `the volume ${volumeName} needs ${describeUnmet(required, node)}`,
  );
  return (node) => (matchesNode(required, node) ? FITS : elsewhere);
}
