import {
  findCondition,
  type Pod,
  type Taint,
  TAINT_NOT_READY,
  TAINT_UNREACHABLE,
  tolerates,
  type Toleration,
} from "@reddwarf/core";

export interface DatedTaint {
  readonly taint: Taint;
  readonly sinceMs: number;
}

const DEFAULT_TOLERATION_SECONDS = 300;

/** When a pod must leave a node that has these NoExecute taints. Infinity if it may stay. */
export function evictionDueMs(pod: Pod, taints: readonly DatedTaint[]): number {
  const tolerations = chosenTolerations(pod);
  const arrival = findCondition(pod.status.conditions, "PodScheduled")?.lastTransitionTime;
  const arrivedMs = Date.parse(arrival ?? pod.metadata.creationTimestamp);
  const dueFor = ({ taint, sinceMs }: DatedTaint) => {
    const toleration = tolerations.find((candidate) => tolerates(candidate, taint));
    const seconds = toleration ? (toleration.tolerationSeconds ?? Infinity) : 0;
    return seconds > 0 ? Math.max(sinceMs, arrivedMs) + seconds * 1000 : 0;
  };
  return Math.min(...taints.map(dueFor));
}

/**
 * A silent node has had its grace period, so the five minutes more that admission gives every pod don't count.
 * Admission appends its toleration of `unreachable` after that of `not-ready`. One that comes before is the user's.
 */
function chosenTolerations({ spec: { tolerations = [] } }: Pod): Toleration[] {
  const lastDefaultFor = (taintKey: string) =>
    tolerations.findLastIndex(
      ({ key, operator, effect, tolerationSeconds }) =>
        key === taintKey &&
        operator === "Exists" &&
        effect === "NoExecute" &&
        tolerationSeconds === DEFAULT_TOLERATION_SECONDS,
    );
  const index = lastDefaultFor(TAINT_UNREACHABLE);
  return index > lastDefaultFor(TAINT_NOT_READY) ? tolerations.toSpliced(index, 1) : tolerations;
}
