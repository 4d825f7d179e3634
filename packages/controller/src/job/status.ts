import type { EventNote } from "@reddwarf/client";
import {
  findCondition,
  isConditionTrue,
  isPodReady,
  type Job,
  type JobCondition,
  type JobStatus,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import type { Ledger } from "./ledger";
import type { Tally } from "./tally";
import { SUCCESS, type Verdict } from "./verdict";

const SUSPENDED = { type: "Suspended", status: "True", reason: "JobSuspended", message: "Job suspended" };
const RESUMED = { type: "Suspended", status: "False", reason: "JobResumed", message: "Job resumed" };

/** What the server leaves out is left out, so that an unchanged status compares equal. */
export function statusOf(
  job: Job,
  tally: Tally,
  ledger: Ledger,
  verdict: Verdict | undefined,
  nowMs: number,
): JobStatus {
  const now = timestamp(nowMs);
  const isSettled = tally.active.length + tally.terminating.length + ledger.release.length === 0;
  const conditions = conditionsOf(job, verdict, isSettled, now);
  const isResumed =
    isConditionTrue(job.status.conditions, "Suspended") && !isConditionTrue(conditions, "Suspended");
  const isWaiting = job.spec.suspend && !verdict;
  const startTime = isResumed ? now : (job.status.startTime ?? (isWaiting ? undefined : now));
  const completionTime = startTime && startTime > now ? startTime : now;
  return {
    ...ledger.counts,
    conditions,
    startTime,
    completionTime: isConditionTrue(conditions, "Complete") ? completionTime : undefined,
    active: tally.active.length || undefined,
    ready: tally.active.filter(isPodReady).length,
    terminating: tally.terminating.length,
    completedIndexes: tally.completedIndexes.toString() || undefined,
    failedIndexes: job.spec.backoffLimitPerIndex === undefined ? undefined : tally.failedIndexes.toString(),
  };
}

function conditionsOf({ spec, status }: Job, verdict: Verdict | undefined, isSettled: boolean, now: string) {
  let { conditions } = status;
  const set = (condition: JobCondition) => {
    if (isConditionTrue(conditions, condition.type) === (condition.status === "True")) return;
    conditions = withCondition(conditions, { ...condition, lastProbeTime: now }, now);
  };
  if (!verdict) set(spec.suspend ? SUSPENDED : RESUMED);
  if (verdict) set({ ...verdict, status: "True" });
  if (verdict && isSettled)
    set({ ...verdict, type: verdict.type === SUCCESS ? "Complete" : "Failed", status: "True" });
  return conditions;
}

/** The Events that a change of status calls for. */
export function newsOf(before: JobStatus, { conditions = [] }: JobStatus): EventNote[] {
  return conditions
    .filter(({ type, status }) => findCondition(before.conditions, type)?.status !== status)
    .flatMap(({ type, status, reason = type, message = "" }): EventNote[] => {
      if (type === "Failed") return [{ type: "Warning", reason, message }];
      if (type === "Complete") return [{ type: "Normal", reason: "Completed", message: "Job completed" }];
      if (type !== "Suspended") return [];
      return [{ type: "Normal", reason: status === "True" ? "Suspended" : "Resumed", message }];
    });
}
