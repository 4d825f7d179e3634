import { type ControllerContext, type Outcome, runController } from "@reddwarf/client";
import { type Job, Jobs, type JobStatus, type Pod, Pods } from "@reddwarf/core";
import { endOf } from "../shared/jobs";
import { Ownership } from "../shared/ownership";
import { againAt, restAfter } from "../shared/pace";
import { PodWriter } from "../shared/pod-writer";
import { writeStatus } from "../shared/status";
import { NO_STREAK, type Streak, streakAfter } from "./back-off";
import { changeFinalizer } from "./finalizer";
import { type Plan, plan } from "./plan";
import { isManagedHere, isTracked } from "./pods";
import { newsOf } from "./status";

export function runJobs(context: ControllerContext): Promise<void> {
  const ownership = new Ownership(Jobs, Pods, context);
  const reconciler = new Reconciler(ownership, context);
  return runController(
    {
      name: "job",
      for: Jobs,
      owns: [Pods],
      watches: [ownership.orphanTrigger()],
      concurrency: 16,
      reconcile: (job, key) => reconciler.reconcile(job, key),
    },
    context,
  );
}

/** A pass ends only when the caches show its writes, so the next never counts a pod twice or not at all. */
class Reconciler {
  private readonly streaks = new Map<string, { uid: string; streak: Streak }>();
  private readonly writer;

  constructor(
    private readonly ownership: Ownership<Job, Pod>,
    private readonly context: ControllerContext,
  ) {
    this.writer = new PodWriter(Jobs, context);
  }

  async reconcile(job: Job | undefined, key: string): Promise<Outcome> {
    await this.writer.catchUp(job, key);
    if (!job || endOf(job) || !isManagedHere(job)) {
      this.streaks.delete(key);
      return;
    }
    if (!(await this.ownership.claim(job))) return;

    const pods = this.ownership.ownedBy(job);
    const steps = plan(job, pods, this.streakOf(job, key, pods), Date.now());
    await this.report(job, steps.status);
    await this.apply(job, steps);
    await restAfter(pods.length, this.context.signal);
    return againAt(steps.wakeAtMs);
  }

  private streakOf(job: Job, key: string, pods: readonly Pod[]): Streak {
    const { uid } = job.metadata;
    const known = this.streaks.get(key);
    const streak = streakAfter(known?.uid === uid ? known.streak : NO_STREAK, job, pods);
    this.streaks.set(key, { uid, streak });
    return streak;
  }

  private async report(job: Job, status: JobStatus): Promise<void> {
    await writeStatus(Jobs, job, status, this.context);
    for (const note of newsOf(job.status, status)) this.context.events.record(Jobs, job, note);
  }

  private async apply(job: Job, { release, track, stop, create }: Plan): Promise<void> {
    const { context } = this;
    await changeFinalizer("remove", release, { ifUnchanged: false }, context);
    await changeFinalizer("add", track, { ifUnchanged: true }, context);
    // One that has just ended must be counted after all.
    const uncounted = stop.filter((pod) => isTracked(pod) && !release.includes(pod));
    await changeFinalizer("remove", uncounted, { ifUnchanged: true }, context);
    await this.writer.apply(job, [
      ...stop.map((pod) => ({ op: "delete" as const, pod })),
      ...create.map((pod) => ({ op: "create" as const, pod })),
    ]);
  }
}
