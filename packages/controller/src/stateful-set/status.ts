import { isPodReady, type Pod, type StatefulSet, type StatefulSetStatus } from "@reddwarf/core";
import { revisionOf } from "../controller-revision/plan";
import { availableAtMs } from "../shared/pods";
import type { Observed } from "./plan";

/** Counts of zero are left out where the server leaves them out, so that an unchanged status compares equal. */
export function statusOf(
  { metadata, spec, status }: StatefulSet,
  { pods, current, update, nowMs }: Pick<Observed, "pods" | "current" | "update" | "nowMs">,
): StatefulSetStatus {
  const count = (test: (pod: Pod) => boolean) => pods.filter(test).length;
  const countOf = (revision: string) =>
    count((pod) => !pod.metadata.deletionTimestamp && revisionOf(pod) === revision);
  const [ready, updated] = [count(isPodReady), countOf(update.name)];
  const isRolledOut =
    spec.updateStrategy?.type !== "OnDelete" && Math.min(ready, updated) >= (spec.replicas ?? 1);
  const currentRevision = isRolledOut ? update.name : current.name;
  return {
    observedGeneration: metadata.generation,
    replicas: pods.length,
    readyReplicas: ready || undefined,
    availableReplicas: count((pod) => availableAtMs(pod, spec.minReadySeconds) <= nowMs),
    currentReplicas: countOf(currentRevision) || undefined,
    updatedReplicas: updated || undefined,
    currentRevision,
    updateRevision: update.name,
    collisionCount: status.collisionCount ?? 0,
    conditions: status.conditions,
  };
}
