import { isPodFinished, type Job, type Pod } from "@reddwarf/core";
import { isPodActive } from "../shared/pods";
import { failsItsIndex, hasFailed, hasSucceeded, rulingOn } from "./failures";
import { IndexSet } from "./index-set";
import { failuresBefore, indexOf, isIndexed, isTracked } from "./pods";

/** How a Job stands: what its status has recorded, and what its pods add to that. */
export interface Tally {
  readonly active: readonly Pod[];
  readonly terminating: readonly Pod[];
  /** The pods that have the finalizer, and that the status doesn't name yet. */
  readonly unrecorded: readonly Pod[];
  readonly succeeded: number;
  /** Without those that the `podFailurePolicy` ignores. */
  readonly failed: number;
  readonly completedIndexes: IndexSet;
  readonly failedIndexes: IndexSet;
  /**
   * Under `backoffLimitPerIndex`, the last pod of each index that is yet to be tried again. It keeps its
   * finalizer until then, as nothing else tells how often the index has failed.
   */
  readonly awaitingRetry: ReadonlyMap<number, Pod>;
}

export function tallyOf(job: Job, pods: readonly Pod[]): Tally {
  const { spec, status } = job;
  const { succeeded = [], failed = [] } = status.uncountedTerminatedPods ?? {};
  const recorded = new Set([...succeeded, ...failed]);
  const unrecorded = pods.filter((pod) => isTracked(pod) && !recorded.has(pod.metadata.uid));
  const successes = unrecorded.filter(hasSucceeded);
  const failures = unrecorded.filter((pod) => hasFailed(job, pod));
  const active = pods.filter(isPodActive);

  const failedBefore = IndexSet.parse(status.failedIndexes, spec.completions);
  const completedIndexes = IndexSet.parse(status.completedIndexes, spec.completions).with(
    indexesOf(job, successes).filter((index) => !failedBefore.has(index)),
  );
  const fatal = failures.filter((pod) => failsItsIndex(job, pod));
  const failedIndexes = failedBefore.with(
    indexesOf(job, fatal).filter((index) => !completedIndexes.has(index)),
  );
  const settled = completedIndexes.union(failedIndexes).with(indexesOf(job, active));
  return {
    active,
    terminating: pods.filter((pod) => pod.metadata.deletionTimestamp && !isPodFinished(pod)),
    unrecorded,
    succeeded: isIndexed(job)
      ? completedIndexes.size
      : (status.succeeded ?? 0) + succeeded.length + successes.length,
    failed: (status.failed ?? 0) + failed.length + failures.filter((pod) => isCharged(job, pod)).length,
    completedIndexes,
    failedIndexes,
    awaitingRetry: lastOfEachIndex(job, spec.backoffLimitPerIndex === undefined ? [] : failures, settled),
  };
}

/** Whether a pod's failure goes into `status.failed`. */
export function isCharged(job: Job, pod: Pod): boolean {
  return (!isIndexed(job) || indexOf(job, pod) !== undefined) && rulingOn(job, pod).action !== "Ignore";
}

export function indexesOf(job: Job, pods: readonly Pod[]): number[] {
  return pods.flatMap((pod) => indexOf(job, pod) ?? []);
}

function lastOfEachIndex(job: Job, pods: readonly Pod[], except: IndexSet): Map<number, Pod> {
  const attemptOf = (pod: Pod) => failuresBefore(pod).counted + failuresBefore(pod).ignored;
  const last = new Map<number, Pod>();
  for (const pod of pods.toSorted((a, b) => attemptOf(a) - attemptOf(b))) {
    const index = indexOf(job, pod);
    if (index !== undefined && !except.has(index)) last.set(index, pod);
  }
  return last;
}
