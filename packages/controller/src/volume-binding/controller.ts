import { type ControllerContext, ignoreNotFound, runController, trigger } from "@reddwarf/client";
import {
  claimNamesOf,
  isClaimBound,
  isPodFinished,
  keyOf,
  Nodes,
  type ObjectRef,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  provisioningNodeOfClaim,
  provisioningNodeOfVolume,
  type ResourceEvent,
  StorageClasses,
} from "@reddwarf/core";
import { byNamespace } from "../shared/ownership";
import { byNode, claimKeysOf } from "../shared/pods";
import { planClaim } from "./plan-claim";
import type { Supply } from "./plan-provisioning";
import { planVolume } from "./plan-volume";
import type { Step } from "./step";

const claimRefOf = ({ spec: { claimRef } }: PersistentVolume): ObjectRef | undefined =>
  claimRef && { namespace: claimRef.namespace, name: claimRef.name ?? "" };
const byClaim = (volume: PersistentVolume) => keyOf(claimRefOf(volume) ?? { name: "" });
const byVolume = ({ spec }: PersistentVolumeClaim) => spec.volumeName ?? "";
const keysOf = (objects: readonly { metadata: ObjectRef }[]) =>
  objects.map(({ metadata }) => keyOf(metadata));

/** Gives each claim a volume, or asks a provisioner for one. */
export function runClaimBinding(context: ControllerContext): Promise<void> {
  const { client, events, watchSet } = context;
  const volumes = watchSet.watch(PersistentVolumes).cache;
  const claims = watchSet.watch(PersistentVolumeClaims).cache;
  const nodes = watchSet.watch(Nodes).cache;
  const volumesOf = volumes.index(byClaim);
  const claimsOf = claims.index(byVolume);
  const claimsOn = claims.index(provisioningNodeOfClaim);
  const podsIn = watchSet.watch(Pods).cache.index(byNamespace);
  const supply: Supply = {
    classes: watchSet.watch(StorageClasses).cache,
    volume: (name) => volumes.get(name),
    reservedFor: ({ metadata }) => volumesOf(keyOf(metadata)),
    unreserved: () => volumesOf(""),
    hasNode: (name) => nodes.get(name) !== undefined,
    nodesUsing: ({ metadata: { namespace = "", name } }) =>
      podsIn(namespace)
        .filter((pod) => !isPodFinished(pod) && claimNamesOf(pod).includes(name))
        .flatMap((pod) => byNode(pod) ?? []),
  };
  const claimsConcerned = ({ object: volume }: ResourceEvent<PersistentVolume>) => [
    ...keysOf(claimsOf(volume.metadata.name)),
    ...(volume.spec.claimRef ? [byClaim(volume)] : keysOf(claimsOf(""))),
  ];
  return runController(
    {
      name: "claim-binding",
      for: PersistentVolumeClaims,
      watches: [
        trigger(PersistentVolumes, claimsConcerned),
        trigger(StorageClasses, () => keysOf(claimsOf(""))),
        trigger(Nodes, ({ type, object }) =>
          type === "MODIFIED" ? [] : keysOf(type === "ADDED" ? claimsOf("") : claimsOn(object.metadata.name)),
        ),
        trigger(Pods, ({ object: pod, previous }) =>
          pod.spec.nodeName && !previous?.spec.nodeName ? claimKeysOf(pod) : [],
        ),
      ],
      async reconcile(claim) {
        if (!claim) return;
        let step = planClaim(claim, supply);
        if (step.note && isClaimBound(claim)) {
          // It is about to be called lost, and the cache may only be behind.
          const volume = await client.find(PersistentVolumes, { name: byVolume(claim) });
          step = planClaim(claim, { ...supply, volume: () => volume });
        }
        await write(step, context);
        if (step.note) events.record(PersistentVolumeClaims, claim, step.note);
      },
    },
    context,
  );
}

/** Keeps each volume's phase, and frees one whose claim took another. */
export function runVolumePhases(context: ControllerContext): Promise<void> {
  const { client, events, watchSet } = context;
  const volumes = watchSet.watch(PersistentVolumes).cache;
  const claims = watchSet.watch(PersistentVolumeClaims).cache;
  const nodes = watchSet.watch(Nodes).cache;
  const volumesOf = volumes.index(byClaim);
  const volumesOn = volumes.index(provisioningNodeOfVolume);

  async function claimOf(volume: PersistentVolume): Promise<PersistentVolumeClaim | undefined> {
    const ref = claimRefOf(volume);
    const uid = volume.spec.claimRef?.uid;
    if (!uid || !ref?.namespace || !ref.name) return undefined;
    const cached = claims.get(keyOf(ref));
    // A release can cost data, so it never rests on a cache.
    return cached?.metadata.uid === uid ? cached : client.find(PersistentVolumeClaims, ref);
  }

  return runController(
    {
      name: "volume-phases",
      for: PersistentVolumes,
      watches: [
        trigger(PersistentVolumeClaims, ({ object }) => keysOf(volumesOf(keyOf(object.metadata)))),
        trigger(Nodes, ({ type, object }) =>
          type === "DELETED" ? keysOf(volumesOn(object.metadata.name)) : [],
        ),
      ],
      async reconcile(volume) {
        if (!volume) return;
        const step = planVolume(volume, await claimOf(volume), (name) => nodes.get(name) !== undefined);
        await write(step, context);
        if (step.note) events.record(PersistentVolumes, volume, step.note);
      },
    },
    context,
  );
}

async function write({ write }: Step, { client, watchSet }: ControllerContext): Promise<void> {
  if (!write) return;
  if ("claim" in write) {
    await client.update(PersistentVolumeClaims, write.claim, write.subresource).catch(ignoreNotFound);
    return;
  }
  const written = await client.update(PersistentVolumes, write.volume, write.subresource);
  // Else its claim might go on to reserve a second one.
  if (!written.metadata.deletionTimestamp) await watchSet.watch(PersistentVolumes).shows(written);
}
