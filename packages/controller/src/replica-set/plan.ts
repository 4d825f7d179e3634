import {
  findCondition,
  getOwn,
  isConditionTrue,
  isPodFinished,
  isPodReady,
  type Pod,
  type ReplicaSet,
  ReplicaSets,
  type ReplicationController,
  type Resource,
  sum,
} from "@reddwarf/core";
import { compare } from "../shared/order";
import { type PodStep, STEPS_PER_PASS_MAX } from "../shared/pod-writer";
import { availableAtMs, isPodActive, podFrom } from "../shared/pods";

export type Replicator = ReplicaSet | ReplicationController;

const YOUTH_MS = 60_000;
const EARLY_LOSSES_FREE = 10;
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";

export function plan(
  set: Replicator,
  owned: readonly Pod[],
  nowMs: number,
  resource: Resource<Replicator> = ReplicaSets,
): PodStep[] {
  const { template } = set.spec;
  if (set.metadata.deletionTimestamp || !template) return [];
  const active = owned.filter(isPodActive);
  const missing = (set.spec.replicas ?? 1) - active.length;
  const length = Math.min(Math.abs(missing), STEPS_PER_PASS_MAX);
  if (missing > 0 && heldBackUntilMs(set, owned, nowMs)) return [];
  if (missing >= 0)
    return new Array<PodStep>(length).fill({ op: "create", pod: podFrom(template, resource, set) });
  return cheapestToLoseFirst(active, set.spec.minReadySeconds, nowMs)
    .slice(0, length)
    .map((pod) => ({ op: "delete", pod }));
}

/**
 * A template may pin its pods to a node that rejects or evicts each one at once. Replacing them at full speed
 * would fill the store, so a set that has lost its new pods twice over waits.
 */
export function heldBackUntilMs(set: Replicator, owned: readonly Pod[], nowMs: number): number | undefined {
  const forgottenAtMs = owned
    .filter((pod) => isPodFinished(pod) || isConditionTrue(pod.status.conditions, "DisruptionTarget"))
    .map((pod) => Date.parse(pod.metadata.creationTimestamp) + YOUTH_MS)
    .filter((atMs) => atMs > nowMs);
  return forgottenAtMs.sort((a, b) => b - a)[2 * (set.spec.replicas ?? 1) + EARLY_LOSSES_FREE];
}

function cheapestToLoseFirst(
  pods: readonly Pod[],
  minReadySeconds: number | undefined,
  nowMs: number,
): Pod[] {
  const worthOf = (pod: Pod) => [
    Number(Boolean(pod.spec.nodeName)),
    ["Unknown", "Running"].indexOf(pod.status.phase ?? ""),
    Number(isPodReady(pod)),
    Number(availableAtMs(pod, minReadySeconds) <= nowMs),
    Number(getOwn(pod.metadata.annotations, DELETION_COST)) || 0,
  ];
  const seniorityOf = (pod: Pod) => [
    -Date.parse(findCondition(pod.status.conditions, "Ready")?.lastTransitionTime ?? "") || 0,
    -sum(pod.status.containerStatuses ?? [], ({ restartCount }) => restartCount),
    -Date.parse(pod.metadata.creationTimestamp),
  ];
  const ranked = pods.map((pod) => ({ pod, worth: worthOf(pod), seniority: seniorityOf(pod), crowding: 0 }));
  type Ranked = (typeof ranked)[number];
  const order = (left: Ranked, right: Ranked) =>
    compareRanks(left.worth, right.worth) ||
    right.crowding - left.crowding ||
    compareRanks(left.seniority, right.seniority) ||
    compare(left.pod.metadata.name, right.pod.metadata.name);

  // Among equals, a node's second pod goes before any node's first, so that the rest stay spread out.
  const keptOnNode = new Map<string | undefined, number>();
  for (const entry of ranked.toSorted(order).reverse()) {
    entry.crowding = keptOnNode.get(entry.pod.spec.nodeName) ?? 0;
    keptOnNode.set(entry.pod.spec.nodeName, entry.crowding + 1);
  }
  return ranked.sort(order).map(({ pod }) => pod);
}

function compareRanks(left: readonly number[], right: readonly number[]): number {
  return left.reduce((order, rank, index) => order || rank - (right[index] ?? 0), 0);
}
