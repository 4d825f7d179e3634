import {
  isPodReady,
  matchesLabels,
  type Pod,
  type ReplicaSet,
  type ReplicaSetStatus,
  requirementsOf,
  timestamp,
} from "@reddwarf/core";
import { availableAtMs, isPodActive } from "../shared/pods";

export interface Failure {
  readonly reason: "FailedCreate" | "FailedDelete";
  readonly message: string;
}

/** Counts of zero are left out, as the server leaves them out, so that an unchanged status compares equal. */
export function statusOf(
  set: ReplicaSet,
  owned: readonly Pod[],
  failure: Failure | undefined,
  nowMs: number,
): ReplicaSetStatus {
  const active = owned.filter(isPodActive);
  const count = (test: (pod: Pod) => boolean) => active.filter(test).length || undefined;
  const allLabels = requirementsOf({ matchLabels: set.spec.template.metadata?.labels });
  return {
    replicas: active.length,
    fullyLabeledReplicas: count((pod) => matchesLabels(allLabels, pod.metadata.labels)),
    readyReplicas: count(isPodReady),
    availableReplicas: count((pod) => availableAtMs(pod, set.spec.minReadySeconds) <= nowMs),
    observedGeneration: set.metadata.generation,
    conditions: conditionsOf(set, failure, nowMs),
  };
}

/** When time alone will next change the status. */
export function nextAvailableAtMs(set: ReplicaSet, owned: readonly Pod[], nowMs: number): number {
  return owned
    .map((pod) => availableAtMs(pod, set.spec.minReadySeconds))
    .reduce((next, atMs) => (atMs > nowMs ? Math.min(next, atMs) : next), Infinity);
}

function conditionsOf({ status }: ReplicaSet, failure: Failure | undefined, nowMs: number) {
  const { conditions = [] } = status;
  const type = "ReplicaFailure";
  // Each refusal names another generated pod. Rewriting the message would wake us to try again without end.
  if (failure && conditions.some((known) => known.type === type && known.reason === failure.reason))
    return conditions;
  const next = conditions.filter((known) => known.type !== type);
  if (failure) next.push({ type, status: "True", lastTransitionTime: timestamp(nowMs), ...failure });
  return next.length > 0 ? next : undefined;
}
