import { type DaemonSet, type DaemonSetStatus, isPodReady, type Pod } from "@reddwarf/core";
import { revisionOf } from "../controller-revision/plan";
import { isPodAvailable } from "../shared/pods";
import type { Observed } from "./plan";

/** It counts nodes, each by its first pod. Counts of zero are left out where the server leaves them out. */
export function statusOf(
  { metadata, spec, status }: DaemonSet,
  { posts, hash, nowMs }: Pick<Observed, "posts" | "hash" | "nowMs">,
): DaemonSetStatus {
  const wanted = posts.filter(({ fit }) => fit === "wanted");
  const firsts = wanted.flatMap(({ pods }) => pods.slice(0, 1));
  const count = (test: (pod: Pod) => boolean) => firsts.filter(test).length;
  const available = count((pod) => isPodAvailable(pod, spec.minReadySeconds, nowMs));
  return {
    observedGeneration: metadata.generation,
    desiredNumberScheduled: wanted.length,
    currentNumberScheduled: firsts.length,
    numberMisscheduled: posts.filter(({ fit, pods }) => fit !== "wanted" && pods.length > 0).length,
    numberReady: count(isPodReady),
    updatedNumberScheduled: count((pod) => revisionOf(pod) === hash) || undefined,
    numberAvailable: available || undefined,
    numberUnavailable: wanted.length - available || undefined,
    collisionCount: status.collisionCount,
    conditions: status.conditions,
  };
}
