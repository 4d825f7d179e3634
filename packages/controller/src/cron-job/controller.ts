import { type ControllerContext, ignoreNotFound, type Outcome, runController } from "@reddwarf/client";
import { type CronJob, CronJobs, type Draft, type Job, Jobs } from "@reddwarf/core";
import { ignoreExisting, isNamespaceTerminating, isRefusal } from "../shared/errors";
import { inParallel } from "../shared/in-parallel";
import { byController, controllerKey } from "../shared/ownership";
import { againAt } from "../shared/pace";
import { writeStatus } from "../shared/status";
import { beyondHistory, plan } from "./plan";
import { newsOf, statusOf } from "./status";

/** A timer misses it when the clock is set or the host sleeps. */
const SLEEP_MS_MAX = 300_000;

export function runCronJobs(context: ControllerContext): Promise<void> {
  const { client, events, watchSet } = context;
  const jobs = watchSet.watch(Jobs);
  const controlledBy = jobs.cache.index(byController);
  const ownedBy = (cronJob: CronJob) => controlledBy(controllerKey(cronJob, cronJob.metadata.uid));

  async function reconcile(cronJob: CronJob | undefined): Promise<Outcome> {
    if (!cronJob) return;
    const news = newsOf(cronJob, ownedBy(cronJob));
    const { start, note, wakeAtMs } = plan(cronJob, ownedBy(cronJob), Date.now());
    if (note) events.record(CronJobs, cronJob, note);
    let startedMs;
    try {
      if (start) await remove(cronJob, start.replace).then(() => create(cronJob, start.job));
      startedMs = start?.dueMs;
    } finally {
      // The status takes what it needs from the old Jobs before they go, also when a quota refuses the new one.
      const owned = ownedBy(cronJob);
      await writeStatus(CronJobs, cronJob, statusOf(cronJob, owned, startedMs), context);
      for (const each of news) events.record(CronJobs, cronJob, each);
      await remove(cronJob, beyondHistory(cronJob, owned));
    }
    return wakeAtMs < Infinity ? againAt(wakeAtMs, Date.now() + SLEEP_MS_MAX) : undefined;
  }

  async function create(cronJob: CronJob, draft: Draft<Job>): Promise<void> {
    try {
      const job = await client.create(Jobs, draft).catch(ignoreExisting);
      if (!job) return;
      const message = `Created job ${job.metadata.name}`;
      events.record(CronJobs, cronJob, { type: "Normal", reason: "SuccessfulCreate", message });
      await jobs.shows(job);
    } catch (error) {
      if (isNamespaceTerminating(error)) return;
      if (!isRefusal(error)) throw error;
      const message = `Error creating job: ${error.message}`;
      events.record(CronJobs, cronJob, { type: "Warning", reason: "FailedCreate", message });
      throw error;
    }
  }

  function remove(cronJob: CronJob, doomed: readonly Job[]): Promise<void> {
    return inParallel(doomed, async ({ metadata }) => {
      const last = await client
        .delete(Jobs, metadata, { propagationPolicy: "Background" })
        .catch(ignoreNotFound);
      const message = `Deleted job ${metadata.name}`;
      events.record(CronJobs, cronJob, { type: "Normal", reason: "SuccessfulDelete", message });
      await jobs.shows(last);
    });
  }

  return runController({ name: "cron-job", for: CronJobs, owns: [Jobs], reconcile }, context);
}
