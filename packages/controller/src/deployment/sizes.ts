// How many replicas each of a Deployment's ReplicaSets should have next.
import { type Deployment, type ReplicaSet, sum } from "@reddwarf/core";
import { amountOf } from "../shared/amounts";
import { DESIRED_REPLICAS, MAX_REPLICAS, numberIn } from "./revisions";

/** A set that is not named keeps its size. */
export type Sizes = Map<ReplicaSet, number>;

export interface Bounds {
  readonly replicas: number;
  readonly podsMax: number;
  readonly availableMin: number;
}

export const sizeOf = (set: ReplicaSet) => set.spec.replicas ?? 1;

/** The status may still count pods that a smaller size has doomed. */
const availableOf = (set: ReplicaSet) => Math.min(set.status.availableReplicas ?? 0, sizeOf(set));

export function boundsOf({ spec: { replicas = 1, strategy } }: Deployment): Bounds {
  if (strategy?.type === "Recreate" || replicas === 0)
    return { replicas, podsMax: replicas, availableMin: replicas };
  const { maxSurge = "25%", maxUnavailable = "25%" } = strategy?.rollingUpdate ?? {};
  const surge = amountOf(maxSurge, replicas, Math.ceil);
  // With no room on either side, a rollout could never begin.
  const unavailable = amountOf(maxUnavailable, replicas, Math.floor) || Number(surge === 0);
  return { replicas, podsMax: replicas + surge, availableMin: Math.max(replicas - unavailable, 0) };
}

export function rollingSizes(
  { replicas, podsMax, availableMin }: Bounds,
  current: ReplicaSet,
  old: readonly ReplicaSet[],
): Sizes {
  const oldPods = sum(old, (set) => Math.max(sizeOf(set), set.status.replicas));
  const size = Math.min(replicas, Math.max(sizeOf(current), podsMax - oldPods));
  const sizes: Sizes = new Map([[current, size]]);

  // Old pods that are unavailable count as if they might recover, or a broken update would remove them all.
  let spare = Math.max(sum(old, sizeOf) + Math.min(availableOf(current), size) - availableMin, 0);
  for (const floorOf of [availableOf, () => 0]) {
    for (const set of old) {
      const before = sizes.get(set) ?? sizeOf(set);
      const removed = Math.min(before - floorOf(set), spare);
      sizes.set(set, before - removed);
      spare -= removed;
    }
  }
  return sizes;
}

export function recreateSizes(
  { replicas }: Bounds,
  current: ReplicaSet,
  old: readonly ReplicaSet[],
  hasPods: (set: ReplicaSet) => boolean,
): Sizes {
  const sizes: Sizes = new Map(old.map((set) => [set, 0]));
  return old.every((set) => isDrained(set) && !hasPods(set)) ? sizes.set(current, replicas) : sizes;
}

/** Whether it has no replicas, and its controller is not about to make any. */
export function isDrained(set: ReplicaSet): boolean {
  const { replicas, observedGeneration = 0 } = set.status;
  return sizeOf(set) === 0 && replicas === 0 && observedGeneration >= (set.metadata.generation ?? 0);
}

/** Whether the Deployment's size has changed since it last sized its sets. */
export function wasScaled({ replicas }: Bounds, sets: readonly ReplicaSet[]): boolean {
  return sets.some((set) => sizeOf(set) > 0 && (numberIn(set, DESIRED_REPLICAS) ?? replicas) !== replicas);
}

/** Follows a change of size without moving a rollout on: each set keeps its share. `sets` has the newest last. */
export function proportionalSizes(bounds: Bounds, sets: readonly ReplicaSet[]): Sizes {
  const active = sets.filter((set) => sizeOf(set) > 0);
  if (active.length <= 1) {
    const only = active[0] ?? sets.at(-1);
    return new Map(only && [[only, bounds.replicas]]);
  }
  if (!wasScaled(bounds, active)) return new Map();

  const total = sum(active, sizeOf);
  const shareOf = (set: ReplicaSet) => sizeOf(set) / (numberIn(set, MAX_REPLICAS) || total);
  const sizes: Sizes = new Map(active.map((set) => [set, Math.round(shareOf(set) * bounds.podsMax)]));
  // What rounding leaves over, or takes too much, falls to the largest.
  let rest = bounds.podsMax - sum([...sizes.values()], (size) => size);
  for (const [set, size] of [...sizes].reverse().sort(([, a], [, b]) => b - a)) {
    const change = Math.max(rest, -size);
    sizes.set(set, size + change);
    rest -= change;
  }
  return sizes;
}
