import {
  controllerReference,
  type Deployment,
  Deployments,
  jsonEqual,
  type ReplicaSet,
} from "@reddwarf/core";
import { hashedName } from "../shared/hash";
import { currentAnnotations, DESIRED_REPLICAS, generationsOf, MAX_REPLICAS } from "./revisions";
import {
  type Bounds,
  boundsOf,
  isDrained,
  proportionalSizes,
  recreateSizes,
  rollingSizes,
  sizeOf,
  type Sizes,
  wasScaled,
} from "./sizes";
import { countsOf, isComplete } from "./status";
import { HASH_LABEL, templateHash, withHash } from "./template";

export type Step =
  | { readonly op: "create" | "update"; readonly set: ReplicaSet; readonly sizeBefore: number }
  | { readonly op: "delete"; readonly set: ReplicaSet }
  /** Another ReplicaSet has the name that the template hashes to. */
  | { readonly op: "rehash" };

export interface Observed {
  /** The ReplicaSets that the Deployment controls. */
  readonly sets: readonly ReplicaSet[];
  /** Whether any of a set's pods may still be running, those that are shutting down included. */
  readonly hasPods: (set: ReplicaSet) => boolean;
  readonly isNameTaken: (name: string) => boolean;
}

export function plan(deployment: Deployment, { sets, hasPods, isNameTaken }: Observed): Step[] {
  if (deployment.metadata.deletionTimestamp) return [];
  const { paused, strategy } = deployment.spec;
  const bounds = boundsOf(deployment);
  const { current: existing, old } = generationsOf(deployment, sets);
  const onlyScales = paused === true || wasScaled(bounds, sets);
  const current = existing ?? (onlyScales ? undefined : emptySetFor(deployment));
  if (current && !existing && isNameTaken(current.metadata.name)) return [{ op: "rehash" }];

  const all = current ? [...old, current] : old;
  let sizes: Sizes;
  if (onlyScales || !current) sizes = proportionalSizes(bounds, all);
  else if (strategy?.type === "Recreate") sizes = recreateSizes(bounds, current, old, hasPods);
  else sizes = rollingSizes(bounds, current, old);

  const writes = all.toReversed().flatMap((set): Step[] => {
    const next = resized(set === current ? asCurrent(deployment, set, old) : set, sizes.get(set), bounds);
    if (!sets.includes(set)) return [{ op: "create", set: next, sizeBefore: 0 }];
    return jsonEqual(next, set) ? [] : [{ op: "update", set: next, sizeBefore: sizeOf(set) }];
  });
  const isAtRest =
    writes.length === 0 && (paused === true || isComplete(deployment, countsOf(sets, existing)));
  return isAtRest ? beyondHistory(deployment, old).map((set) => ({ op: "delete", set })) : writes;
}

function emptySetFor(deployment: Deployment): ReplicaSet {
  const { metadata, spec, status } = deployment;
  const hash = templateHash(spec.template, status.collisionCount);
  const template = withHash(spec.template, hash);
  const selector = { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [HASH_LABEL]: hash } };
  return {
    // The server fills in the rest.
    metadata: {
      name: hashedName(metadata.name, hash),
      namespace: metadata.namespace,
      labels: template.metadata?.labels,
      ownerReferences: [controllerReference(Deployments, deployment)],
    } as ReplicaSet["metadata"],
    spec: { replicas: 0, selector, template },
    status: { replicas: 0 },
  };
}

function asCurrent(deployment: Deployment, set: ReplicaSet, old: readonly ReplicaSet[]): ReplicaSet {
  return {
    ...set,
    metadata: { ...set.metadata, annotations: currentAnnotations(deployment, set, old) },
    spec: { ...set.spec, minReadySeconds: deployment.spec.minReadySeconds },
  };
}

function resized(set: ReplicaSet, replicas: number | undefined, bounds: Bounds): ReplicaSet {
  const isIdle = replicas === 0 && sizeOf(set) === 0 && set.metadata.annotations?.[DESIRED_REPLICAS];
  if (replicas === undefined || isIdle) return set;
  const annotations = {
    ...set.metadata.annotations,
    [DESIRED_REPLICAS]: String(bounds.replicas),
    [MAX_REPLICAS]: String(bounds.podsMax),
  };
  return { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, replicas } };
}

function beyondHistory({ spec }: Deployment, old: readonly ReplicaSet[]): ReplicaSet[] {
  const kept = old.filter((set) => !set.metadata.deletionTimestamp);
  return kept.slice(0, Math.max(kept.length - (spec.revisionHistoryLimit ?? 10), 0)).filter(isDrained);
}
