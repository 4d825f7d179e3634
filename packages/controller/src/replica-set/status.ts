import {
  isPodReady,
  matchesLabels,
  type Pod,
  type ReplicaSetStatus,
  requirementsOf,
  timestamp,
} from "@reddwarf/core";
import type { Failure } from "../shared/pod-writer";
import { availableAtMs, isPodActive } from "../shared/pods";
import type { Replicator } from "./plan";

/** Counts of zero are left out, as the server leaves them out, so that an unchanged status compares equal. */
export function statusOf(
  set: Replicator,
  owned: readonly Pod[],
  failure: Failure | undefined,
  nowMs: number,
): ReplicaSetStatus {
  const active = owned.filter(isPodActive);
  const count = (test: (pod: Pod) => boolean) => active.filter(test).length || undefined;
  const allLabels = requirementsOf({ matchLabels: set.spec.template?.metadata?.labels });
  return {
    replicas: active.length,
    fullyLabeledReplicas: count((pod) => matchesLabels(allLabels, pod.metadata.labels)),
    readyReplicas: count(isPodReady),
    availableReplicas: count((pod) => availableAtMs(pod, set.spec.minReadySeconds) <= nowMs),
    observedGeneration: set.metadata.generation,
    conditions: conditionsOf(set, failure, nowMs),
  };
}

function conditionsOf({ status }: Replicator, failure: Failure | undefined, nowMs: number) {
  const { conditions = [] } = status;
  const type = "ReplicaFailure";
  // Each refusal names another generated pod. Rewriting the message would wake us to try again without end.
  if (failure && conditions.some((known) => known.type === type && known.reason === failure.reason))
    return conditions;
  const next = conditions.filter((known) => known.type !== type);
  if (failure) next.push({ type, status: "True", lastTransitionTime: timestamp(nowMs), ...failure });
  return next.length > 0 ? next : undefined;
}
