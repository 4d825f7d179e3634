import {
  bestVolumeFor,
  isClaimBound,
  matchesLabels,
  NO_PROVISIONER,
  type PersistentVolume,
  type PersistentVolumeClaim,
  requestedSizeOf,
  SELECTED_NODE_ANNOTATION,
  type StorageClass,
  storageClassNameOf,
  volumeMismatch,
} from "@reddwarf/core";
import { matchesNode } from "../plugins/node-affinity";
import type { PodShape } from "../pod-shape";
import { SelectorIndex } from "../snapshot/selector-index";
import type { NodeInfo } from "../snapshot/snapshot";
import type { Storage, VolumeChoice } from "../snapshot/storage";

export interface VolumePlan {
  readonly choices: readonly VolumeChoice[];
  /** The first claim that can't be met on the node. */
  readonly unmet?: PersistentVolumeClaim;
}

/** Meets one claim on a node, with none of the volumes that the pod's other claims have taken. */
type Meet = (node: NodeInfo, taken: readonly VolumeChoice[]) => VolumeChoice | undefined;

/** Says for any node how the pod's unbound claims would be met there. Undefined if it has none. */
export function volumeChooserFor(
  { namespace, claims }: PodShape,
  storage: Storage,
): ((node: NodeInfo) => VolumePlan) | undefined {
  if (claims.length === 0) return undefined;
  const unbound = claims
    .flatMap((name) => storage.claim(namespace, name) ?? [])
    .filter((claim) => !isClaimBound(claim))
    .sort((a, b) => requestedSizeOf(a).compare(requestedSizeOf(b)))
    .map((claim) => ({ claim, meet: meeting(claim, storage) }));
  if (unbound.length === 0) return undefined;
  return (node) => {
    const choices: VolumeChoice[] = [];
    for (const { claim, meet } of unbound) {
      const choice = meet(node, choices);
      if (!choice) return { choices, unmet: claim };
      choices.push(choice);
    }
    return { choices };
  };
}

export function isReachable({ spec }: PersistentVolume, node: NodeInfo): boolean {
  const required = spec.nodeAffinity?.required;
  return !required || matchesNode(required, node);
}

function meeting(claim: PersistentVolumeClaim, storage: Storage): Meet {
  const storageClass = storage.classes.get(storageClassNameOf(claim));
  const provision = (node: NodeInfo) =>
    canProvision(storageClass, node) ? { claim, nodeName: node.name, volume: undefined } : undefined;
  const only = (volume: PersistentVolume) => (node: NodeInfo) =>
    isReachable(volume, node) ? { claim, nodeName: node.name, volume } : undefined;

  // Another pod with this claim, or this one before a restart, may have decided already.
  const earlier = storage.choiceFor(claim);
  if (earlier?.volume) return only(earlier.volume);
  const selected = earlier?.nodeName ?? claim.metadata.annotations?.[SELECTED_NODE_ANNOTATION];
  if (selected !== undefined) return (node) => (node.name === selected ? provision(node) : undefined);

  const suitable = [...storage.volumes.values()].filter(
    (volume) => !volumeMismatch(volume, claim) && !storage.isChosen(volume),
  );
  const reserved = bestVolumeFor(
    claim,
    suitable.filter(({ spec }) => spec.claimRef),
  );
  // As in Kubernetes. If the binder gives the claim its reserved volume after all, the pod starts over.
  if (reserved) return (node) => only(reserved)(node) ?? provision(node);
  if (suitable.length === 0) return provision;

  const byPlace = indexByPlace(suitable);
  return (node, taken) => {
    const free = byPlace
      .candidatesFor(node.labels)
      .filter((volume) => isReachable(volume, node) && !taken.some((choice) => choice.volume === volume));
    const volume = bestVolumeFor(claim, free);
    return volume ? { claim, nodeName: node.name, volume } : provision(node);
  };
}

/** With local volumes on every node, trying each on each would take the square of their number. */
function indexByPlace(volumes: readonly PersistentVolume[]): SelectorIndex<PersistentVolume> {
  const index = new SelectorIndex<PersistentVolume>();
  for (const volume of volumes) {
    const terms = volume.spec.nodeAffinity?.required?.nodeSelectorTerms ?? [{}];
    for (const { matchExpressions = [] } of terms) index.add(matchExpressions, volume);
  }
  return index;
}

function canProvision(storageClass: StorageClass | undefined, { labels }: NodeInfo): boolean {
  if (!storageClass || storageClass.provisioner === NO_PROVISIONER) return false;
  const { allowedTopologies = [] } = storageClass;
  const allows = ({ matchLabelExpressions = [] }: (typeof allowedTopologies)[number]) =>
    matchLabelExpressions.length > 0 &&
    matchLabelExpressions.every(({ key, values }) =>
      matchesLabels([{ key, operator: "In", values }], labels),
    );
  return allowedTopologies.length === 0 || allowedTopologies.some(allows);
}
