import { isConditionTrue, isPodFinished, type Node, type Pod } from "@reddwarf/core";
import { oldestFirst } from "../shared/order";

const TAINT_OUT_OF_SERVICE = "node.kubernetes.io/out-of-service";

/** An administrator's word that a node is down, and that nothing runs on it any more. */
export function isOutOfService({ spec, status }: Node): boolean {
  const isTainted = spec.taints?.some(({ key }) => key === TAINT_OUT_OF_SERVICE) ?? false;
  return isTainted && !isConditionTrue(status.conditions, "Ready");
}

/** Whether only finalizers still hold it. */
export function isWrittenOff(pod: Pod): boolean {
  return pod.metadata.deletionGracePeriodSeconds === 0 && isPodFinished(pod);
}

/** Whether it is being deleted, and no agent will ever say that it has ended. */
export function isStranded(pod: Pod, nodeNamed: (name: string) => Node | undefined): boolean {
  if (!pod.metadata.deletionTimestamp || isWrittenOff(pod)) return false;
  if (!pod.spec.nodeName) return true;
  const node = nodeNamed(pod.spec.nodeName);
  return node !== undefined && isOutOfService(node);
}

/** The finished pods that are too many: evicted ones first, then the oldest. */
export function beyondThreshold(finished: readonly Pod[], threshold: number): Pod[] {
  const isEvicted = (pod: Pod) => Number(pod.status.reason === "Evicted");
  return finished
    .toSorted((a, b) => isEvicted(b) - isEvicted(a) || oldestFirst(a, b))
    .slice(0, Math.max(finished.length - threshold, 0));
}
