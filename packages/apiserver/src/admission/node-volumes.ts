// What a node may do to PersistentVolumes: provision what it is asked for, expand it, and reclaim it.
import {
  isDueForDeletion,
  jsonEqual,
  keyOf,
  LOCAL_PROVISIONER,
  LOCAL_VOLUME_FINALIZER,
  localRefusalOf,
  localVolumeFor,
  type ObjectMeta,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
  provisioningNodeOfClaim,
  provisioningNodeOfVolume,
  requestedSizeOf,
  StorageClasses,
  storageClassNameOf,
  volumeSizeOf,
} from "@reddwarf/core";
import { nodeNameOf } from "../auth/user";
import { lookUp } from "../kinds/storage";
import type { Store } from "../store/store";
import { type AdmissionPlugin, type Attempt, refuse } from "./admission";

export function nodeVolumes(store: Store): AdmissionPlugin {
  function claimOf({ spec: { claimRef } }: PersistentVolume): PersistentVolumeClaim | undefined {
    const ref = { namespace: claimRef?.namespace, name: claimRef?.name ?? "" };
    const claim = lookUp(store, PersistentVolumeClaims, ref);
    return claim?.metadata.uid === claimRef?.uid ? claim : undefined;
  }

  function trespassByCreating(volume: PersistentVolume, node: string): string | undefined {
    const claim = claimOf(volume);
    const storageClass = claim && lookUp(store, StorageClasses, { name: storageClassNameOf(claim) });
    if (!claim || claim.spec.volumeName || provisioningNodeOfClaim(claim) !== node)
      return "can provision only for a claim that waits for it";
    if (storageClass?.provisioner !== LOCAL_PROVISIONER || localRefusalOf(claim, storageClass))
      return `cannot provision for the claim ${keyOf(claim.metadata)} under its class`;
    // The affinity keeps the volume to this node, on which alone its path means anything.
    const { local, nodeAffinity } = volume.spec;
    const hostname = nodeAffinity?.required?.nodeSelectorTerms[0]?.matchExpressions?.[0]?.values?.[0] ?? "";
    const due = localVolumeFor(claim, storageClass, { node, hostname, path: local?.path ?? "" });
    const { name = "" } = due.metadata;
    const isDue = volume.metadata.name === name && local?.path.endsWith(`/${name}`);
    return isDue && jsonEqual(volume.spec, due.spec) && jsonEqual(marksOf(volume), marksOf(due))
      ? undefined
      : `can make only the volume that the claim ${keyOf(claim.metadata)} asks for`;
  }

  function trespassByUpdating(volume: PersistentVolume, old: PersistentVolume): string | undefined {
    const claim = claimOf(old);
    const isAsked = claim && volumeSizeOf(volume).compare(requestedSizeOf(claim)) === 0;
    const capacity = { ...old.spec.capacity, ...(isAsked && { storage: volume.spec.capacity?.storage }) };
    const others = ({ metadata }: PersistentVolume) =>
      (metadata.finalizers ?? []).filter((name) => name !== LOCAL_VOLUME_FINALIZER);
    return jsonEqual(volume.spec, { ...old.spec, capacity }) &&
      jsonEqual(marksOf(volume), marksOf(old)) &&
      jsonEqual(others(volume), others(old))
      ? undefined
      : "can change only a volume's own finalizer, and its size to what its claim requests";
  }

  function trespassIn(
    { operation, object, old }: Attempt<PersistentVolume>,
    node: string,
  ): string | undefined {
    if (!old) return trespassByCreating(object, node);
    if (provisioningNodeOfVolume(old) !== node) return "can change only the volumes that it has provisioned";
    if (operation === "update") return trespassByUpdating(object, old);
    // The phase trails an administrator who has just given the volume to a new claim.
    const claim = claimOf(old);
    const isWanted = claim && (claim.spec.volumeName ?? old.metadata.name) === old.metadata.name;
    return isDueForDeletion(old) && !isWanted
      ? undefined
      : "can delete only a released volume whose reclaim policy is Delete";
  }

  return {
    validate(attempt) {
      const node = attempt.resource === PersistentVolumes && nodeNameOf(attempt.options.user);
      const trespass = node && trespassIn(attempt as Attempt<PersistentVolume>, node);
      if (trespass) refuse(attempt, `node "${node}" ${trespass}`);
    },
  };
}

function marksOf({ metadata: { labels, annotations, ownerReferences } }: { metadata: ObjectMeta }): object {
  return { labels, annotations, ownerReferences };
}
