import { findCondition, isPodFinished, type Pod } from "@reddwarf/core";

export const byNode = (pod: Pod) => pod.spec.nodeName || undefined;

/** Whether it counts as a replica. */
export function isPodActive(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && !isPodFinished(pod);
}

/** When a pod has been, or will have been, ready for long enough. Infinity if it is not ready. */
export function availableAtMs(pod: Pod, minReadySeconds = 0): number {
  const ready = findCondition(pod.status.conditions, "Ready");
  if (ready?.status !== "True") return Infinity;
  // Without a wait, the node's clock must not matter.
  if (minReadySeconds === 0) return 0;
  return ready.lastTransitionTime ? Date.parse(ready.lastTransitionTime) + minReadySeconds * 1000 : Infinity;
}
