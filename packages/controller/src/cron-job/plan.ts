import type { EventNote } from "@reddwarf/client";
import {
  controllerReference,
  type CronJob,
  CronJobs,
  type Draft,
  type Job,
  parseSchedule,
  ScheduleError,
  timestamp,
} from "@reddwarf/core";
import { endOf } from "../shared/jobs";
import { compare, oldestFirst } from "../shared/order";
import { activeAmong, lastScheduledMs, SCHEDULED_AT } from "./status";
import { timestampIn, type Timetable, timetableOf } from "./timetable";

export interface Plan {
  /** The Jobs in `replace` are deleted first. */
  readonly start?: { readonly job: Draft<Job>; readonly dueMs: number; readonly replace: readonly Job[] };
  readonly note?: EventNote;
  readonly wakeAtMs: number;
}

const warning = (reason: string, message: string): EventNote => ({ type: "Warning", reason, message });

/** Of the runs that have come due since the last, only the latest is made. */
export function plan(cronJob: CronJob, owned: readonly Job[], nowMs: number): Plan {
  const { metadata, spec } = cronJob;
  if (metadata.deletionTimestamp || spec.suspend) return { wakeAtMs: Infinity };
  const sinceMs = lastScheduledMs(cronJob, owned) ?? Date.parse(metadata.creationTimestamp);
  const timetable = readTimetable(cronJob, sinceMs);
  if ("reason" in timetable) return { note: timetable, wakeAtMs: Infinity };
  const [dueMs, wakeAtMs] = [timetable.upTo(nowMs), timetable.after(nowMs)];
  if (wakeAtMs === Infinity)
    return { note: warning("InvalidSchedule", `The schedule "${spec.schedule}" never fires`), wakeAtMs };
  if (dueMs <= sinceMs) return { wakeAtMs };

  const run = `The run of ${timestamp(dueMs)}`;
  if (Math.floor((nowMs - dueMs) / 1000) > (spec.startingDeadlineSeconds ?? Infinity))
    return { note: warning("MissSchedule", `${run} is past its startingDeadlineSeconds`), wakeAtMs };
  const active = activeAmong(owned);
  if (spec.concurrencyPolicy === "Forbid" && active.length > 0) {
    const message = `${run} waits for an earlier one, as the concurrencyPolicy is Forbid`;
    return { note: { type: "Normal", reason: "JobAlreadyActive", message }, wakeAtMs };
  }
  const firstMs = timetable.after(sinceMs);
  const skipped = `${run} stands in for those that were missed since ${timestamp(Math.min(firstMs, dueMs))}`;
  return {
    start: {
      job: jobFor(cronJob, dueMs),
      dueMs,
      replace: spec.concurrencyPolicy === "Replace" ? active : [],
    },
    note: firstMs < dueMs ? warning("MissSchedule", skipped) : undefined,
    wakeAtMs,
  };
}

/** The Jobs that have ended, and that the history limits have no room for. */
export function beyondHistory({ spec }: CronJob, owned: readonly Job[]): Job[] {
  const beyond = (type: string, limit = Infinity) =>
    owned
      .filter((job) => endOf(job)?.type === type && !job.metadata.deletionTimestamp)
      .sort((a, b) => compare(b.status.startTime ?? "", a.status.startTime ?? "") || oldestFirst(b, a))
      .slice(limit);
  return [
    ...beyond("Complete", spec.successfulJobsHistoryLimit),
    ...beyond("Failed", spec.failedJobsHistoryLimit),
  ];
}

/** The API server may be another's, or know zones that this host doesn't. */
function readTimetable({ spec }: CronJob, originMs: number): Timetable | EventNote {
  try {
    return timetableOf(parseSchedule(spec.schedule), spec.timeZone, originMs);
  } catch (error) {
    if (error instanceof ScheduleError)
      return warning("UnparseableSchedule", `The schedule: ${error.message}`);
    if (error instanceof RangeError) return warning("UnknownTimeZone", error.message);
    throw error;
  }
}

/** Its name comes from its time, so that no run is made twice. */
function jobFor(cronJob: CronJob, dueMs: number): Draft<Job> {
  const { metadata: { labels, annotations } = {}, spec } = cronJob.spec.jobTemplate;
  const metadata = {
    name: `${cronJob.metadata.name}-${Math.floor(dueMs / 60_000)}`,
    namespace: cronJob.metadata.namespace,
    labels,
    annotations: { ...annotations, [SCHEDULED_AT]: timestampIn(cronJob.spec.timeZone, dueMs) },
    ownerReferences: [controllerReference(CronJobs, cronJob)],
  };
  return { metadata, spec };
}
