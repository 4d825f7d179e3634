// A StatefulSet never deletes a claim. Its retention policy decides who owns each, and the garbage collector does the rest.
import {
  controllerOf,
  controllerReference,
  type Draft,
  jsonEqual,
  type OwnerReference,
  type PersistentVolumeClaim,
  type Pod,
  Pods,
  type StatefulSet,
  StatefulSets,
} from "@reddwarf/core";
import { claimNameOf, isCondemned } from "./identity";

export type ClaimStep =
  | { readonly op: "create"; readonly claim: Draft<PersistentVolumeClaim> }
  | { readonly op: "own"; readonly claim: PersistentVolumeClaim; readonly owners: OwnerReference[] };

export interface Claims {
  readonly named: (name: string) => PersistentVolumeClaim | undefined;
  /** Those that the set controls, whether or not their pods still exist. */
  readonly owned: readonly PersistentVolumeClaim[];
}

/** `newPods` are the names of those that are about to be made. */
export function planClaims(
  set: StatefulSet,
  pods: readonly Pod[],
  newPods: readonly string[],
  claims: Claims,
): ClaimStep[] {
  if (set.metadata.deletionTimestamp) return [];
  const wanted = new Map<PersistentVolumeClaim, OwnerReference[]>();
  if (!ownerFor(set)) for (const claim of claims.owned) wanted.set(claim, ownersBesides(claim, [set]));
  for (const pod of pods) {
    for (const claim of claimsOf(set, pod.metadata.name, claims)) {
      const others = ownersBesides(claim, [set, pod]);
      const owner = others.some(({ controller }) => controller) ? undefined : ownerFor(set, pod);
      wanted.set(claim, owner ? [...others, owner] : others);
    }
  }
  const changes = [...wanted]
    .filter(([{ metadata }, owners]) => !jsonEqual(metadata.ownerReferences ?? [], owners))
    .map(([claim, owners]): ClaimStep => ({ op: "own", claim, owners }));

  // A pending pod whose claim was deleted would wait for ever.
  const pending = pods.filter(
    (pod) => pod.status.phase === "Pending" && !pod.metadata.deletionTimestamp && !isCondemned(set, pod),
  );
  const missing = [...newPods, ...pending.map(({ metadata }) => metadata.name)]
    .flatMap((podName) => (set.spec.volumeClaimTemplates ?? []).map((each) => claimFrom(each, set, podName)))
    .filter(({ metadata }) => !claims.named(metadata.name));
  return [...changes, ...missing.map((claim): ClaimStep => ({ op: "create", claim }))];
}

/** Whether a claim of a pod that doesn't exist is on its way out. The new pod waits, and gets a new claim. */
export function hasDoomedClaim(set: StatefulSet, podName: string, claims: Claims): boolean {
  return claimsOf(set, podName, claims).some((claim) => {
    const { kind, name, uid } = controllerOf(claim) ?? {};
    const isOfFormerPod = kind === Pods.kind && name === podName;
    const isOfFormerSet =
      kind === StatefulSets.kind && name === set.metadata.name && uid !== set.metadata.uid;
    return Boolean(claim.metadata.deletionTimestamp) || isOfFormerPod || isOfFormerSet;
  });
}

function claimsOf(set: StatefulSet, podName: string, claims: Claims): PersistentVolumeClaim[] {
  const templates = set.spec.volumeClaimTemplates ?? [];
  return templates.flatMap(({ metadata }) => claims.named(claimNameOf(metadata.name, podName)) ?? []);
}

function ownerFor(set: StatefulSet, pod?: Pod): OwnerReference | undefined {
  const { whenDeleted, whenScaled } = set.spec.persistentVolumeClaimRetentionPolicy ?? {};
  if (whenScaled === "Delete" && pod && isCondemned(set, pod)) return controllerReference(Pods, pod);
  return whenDeleted === "Delete" ? controllerReference(StatefulSets, set) : undefined;
}

function ownersBesides(claim: PersistentVolumeClaim, ours: readonly (Pod | StatefulSet)[]): OwnerReference[] {
  return (claim.metadata.ownerReferences ?? []).filter(({ uid }) =>
    ours.every(({ metadata }) => metadata.uid !== uid),
  );
}

export function claimFrom({ metadata, spec }: PersistentVolumeClaim, set: StatefulSet, podName: string) {
  const owner = ownerFor(set);
  return {
    metadata: {
      name: claimNameOf(metadata.name, podName),
      namespace: set.metadata.namespace,
      labels: { ...metadata.labels, ...set.spec.selector.matchLabels },
      annotations: metadata.annotations,
      finalizers: metadata.finalizers,
      ownerReferences: owner && [owner],
    },
    spec,
  };
}
