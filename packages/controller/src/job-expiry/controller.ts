import { type ControllerContext, ignoreNotFound, type Outcome, runController } from "@reddwarf/client";
import { type Job, Jobs } from "@reddwarf/core";
import { endOf } from "../shared/jobs";
import { againAt } from "../shared/pace";

/** Deletes Jobs, with their pods, `ttlSecondsAfterFinished` after they end. */
export function runJobExpiry(context: ControllerContext): Promise<void> {
  const reconcile = async (job: Job | undefined): Promise<Outcome> => {
    if (!job) return;
    const dueMs = expiresAtMs(job);
    if (dueMs > Date.now()) return againAt(dueMs);
    // The time may just have been extended.
    const preconditions = { resourceVersion: job.metadata.resourceVersion };
    await context.client
      .delete(Jobs, job.metadata, { preconditions, propagationPolicy: "Foreground" })
      .catch(ignoreNotFound);
    return;
  };
  return runController({ name: "job-expiry", for: Jobs, reconcile }, context);
}

export function expiresAtMs(job: Job): number {
  const endedAt = endOf(job)?.lastTransitionTime;
  if (!endedAt || job.metadata.deletionTimestamp) return Infinity;
  return Date.parse(endedAt) + (job.spec.ttlSecondsAfterFinished ?? Infinity) * 1000;
}
