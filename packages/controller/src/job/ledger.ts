// A pod that has ended is counted in three writes, so that a crash between any two neither loses it nor counts
// it twice: its uid goes into `uncountedTerminatedPods`, its finalizer is removed, and the uid becomes a number.
import type { Job, JobStatus, Pod } from "@reddwarf/core";
import { hasFailed, hasSucceeded } from "./failures";
import { isIndexed, isTracked } from "./pods";
import { isCharged, type Tally } from "./tally";
import { FAILURE, type Verdict } from "./verdict";

/** Keeps the status small. */
const UNCOUNTED_MAX = 500;

export interface Ledger {
  readonly counts: Pick<JobStatus, "succeeded" | "failed" | "uncountedTerminatedPods">;
  /** The pods that may lose their finalizer once `counts` is stored. */
  readonly release: Pod[];
}

export function ledgerOf(job: Job, pods: readonly Pod[], tally: Tally, verdict: Verdict | undefined): Ledger {
  const { status } = job;
  const { succeeded: succeededBefore = [], failed: failedBefore = [] } = status.uncountedTerminatedPods ?? {};
  const tracked = new Map(pods.filter(isTracked).map((pod) => [pod.metadata.uid, pod]));
  const succeeded = succeededBefore.filter((uid) => tracked.has(uid));
  const failed = failedBefore.filter((uid) => tracked.has(uid));
  const succeededCount = (status.succeeded ?? 0) + succeededBefore.length - succeeded.length;
  const failedCount = (status.failed ?? 0) + failedBefore.length - failed.length;
  const release = [...succeeded, ...failed].flatMap((uid) => tracked.get(uid) ?? []);

  const isOver = verdict !== undefined || job.metadata.deletionTimestamp !== undefined;
  const kept = new Set(tally.awaitingRetry.values());
  const due = tally.unrecorded.filter(
    (pod) => isOver || hasSucceeded(pod) || (hasFailed(job, pod) && !kept.has(pod)),
  );
  for (const pod of due.slice(0, Math.max(UNCOUNTED_MAX - release.length, 0))) {
    release.push(pod);
    if (hasSucceeded(pod)) {
      // An index can be recorded any number of times, so it needs no uid.
      if (!isIndexed(job)) succeeded.push(pod.metadata.uid);
    } else if ((hasFailed(job, pod) || verdict?.type === FAILURE) && isCharged(job, pod)) {
      failed.push(pod.metadata.uid);
    }
  }
  const unlessEmpty = (uids: string[]) => (uids.length > 0 ? uids : undefined);
  const counts = {
    succeeded: (isIndexed(job) ? tally.succeeded : succeededCount) || undefined,
    failed: failedCount || undefined,
    uncountedTerminatedPods: { succeeded: unlessEmpty(succeeded), failed: unlessEmpty(failed) },
  };
  return { counts, release };
}
