import { type ControllerContext, removeFinalizer, runController, trigger } from "@reddwarf/client";
import {
  type ApiObject,
  CLAIM_PROTECTION_FINALIZER,
  claimNamesOf,
  controllerOf,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Pod,
  Pods,
  type ResourceEvent,
  VOLUME_PROTECTION_FINALIZER,
} from "@reddwarf/core";
import { claimKeysOf } from "../shared/pods";

/** Lets a deleted claim go once no pod on a node names it. */
export function runClaimProtection(context: ControllerContext): Promise<void> {
  const { client } = context;
  return runController(
    {
      name: "claim-protection",
      for: PersistentVolumeClaims,
      watches: [trigger(Pods, claimsLeftBy)],
      async reconcile(claim) {
        if (!claim || !awaits(claim, CLAIM_PROTECTION_FINALIZER)) return;
        const { namespace } = claim.metadata;
        // Not the cache, which may not show a pod that has just been bound.
        const { items } = await client.list(Pods, { namespace, fieldSelector: "spec.nodeName!=" });
        if (items.some((pod) => holds(pod, claim))) return;
        await removeFinalizer(client, PersistentVolumeClaims, claim, CLAIM_PROTECTION_FINALIZER);
      },
    },
    context,
  );
}

/** Lets a deleted volume go once it is not bound. */
export function runVolumeProtection(context: ControllerContext): Promise<void> {
  return runController(
    {
      name: "volume-protection",
      for: PersistentVolumes,
      async reconcile(volume) {
        if (!volume || !awaits(volume, VOLUME_PROTECTION_FINALIZER) || volume.status.phase === "Bound")
          return;
        await removeFinalizer(context.client, PersistentVolumes, volume, VOLUME_PROTECTION_FINALIZER);
      },
    },
    context,
  );
}

function holds(pod: Pod, claim: PersistentVolumeClaim): boolean {
  const { name } = claim.metadata;
  if (pod.spec.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === name)) return true;
  // A pod that is deleted in the foreground waits for the claims that it owns, so those can't wait for it.
  return claimNamesOf(pod).includes(name) && controllerOf(claim)?.uid === pod.metadata.uid && !hasEnded(pod);
}

function hasEnded({ metadata }: Pod): boolean {
  return metadata.deletionGracePeriodSeconds === 0;
}

function claimsLeftBy({ type, object: pod }: ResourceEvent<Pod>): string[] {
  return type === "DELETED" || hasEnded(pod) ? claimKeysOf(pod) : [];
}

function awaits({ metadata }: ApiObject, finalizer: string): boolean {
  return Boolean(metadata.deletionTimestamp && metadata.finalizers?.includes(finalizer));
}
