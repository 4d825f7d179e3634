import type { EventNote } from "@reddwarf/client";
import { apiVersionOf, type CronJob, type CronJobStatus, type Job, Jobs, timestamp } from "@reddwarf/core";
import { endOf } from "../shared/jobs";
import { oldestFirst } from "../shared/order";

export const SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp";

/** A Job from `kubectl create job --from` is owned too, but is no run of the schedule. */
export function activeAmong(owned: readonly Job[]): Job[] {
  return owned.filter((job) => job.metadata.annotations?.[SCHEDULED_AT] && !endOf(job)).sort(oldestFirst);
}

/** The Jobs know it too, in case the controller died before it wrote the status. */
export function lastScheduledMs({ status }: CronJob, owned: readonly Job[]): number | undefined {
  return latestMs([status.lastScheduleTime, ...owned.map((job) => job.metadata.annotations?.[SCHEDULED_AT])]);
}

/** `startedMs` is the time of a run that has just been made. */
export function statusOf(cronJob: CronJob, owned: readonly Job[], startedMs?: number): CronJobStatus {
  const { active: listed = [], lastSuccessfulTime } = cronJob.status;
  const active = activeAmong(owned).map(
    ({ metadata: { namespace, name, uid, resourceVersion } }) =>
      listed.find((known) => known.uid === uid) ?? {
        apiVersion: apiVersionOf(Jobs),
        kind: Jobs.kind,
        namespace,
        name,
        uid,
        resourceVersion,
      },
  );
  const scheduledMs = startedMs ?? lastScheduledMs(cronJob, owned);
  const succeededMs = latestMs([lastSuccessfulTime, ...owned.map((job) => job.status.completionTime)]);
  return {
    active: active.length > 0 ? active : undefined,
    lastScheduleTime: scheduledMs === undefined ? undefined : timestamp(scheduledMs),
    lastSuccessfulTime: succeededMs === undefined ? undefined : timestamp(succeededMs),
  };
}

/** An Event for each Job that the status lists as active, and that no longer is. */
export function newsOf({ status }: CronJob, owned: readonly Job[]): EventNote[] {
  return (status.active ?? []).flatMap(({ uid, name = "" }): EventNote[] => {
    const job = owned.find(({ metadata }) => metadata.uid === uid);
    if (!job) return [{ type: "Normal", reason: "MissingJob", message: `Job ${name} is gone` }];
    const end = endOf(job);
    return end
      ? [{ type: "Normal", reason: "SawCompletedJob", message: `Job ${name} ended: ${end.type}` }]
      : [];
  });
}

function latestMs(times: readonly (string | undefined)[]): number | undefined {
  return times.reduce<number | undefined>((latest, time = "") => {
    const atMs = Date.parse(time);
    return atMs > (latest ?? 0) ? atMs : latest;
  }, undefined);
}
