import { type ControllerContext, ignoreNotFound, workQueueFor } from "@reddwarf/client";
import { controllerOf, type Job, Jobs, type Pod, Pods } from "@reddwarf/core";
import { inParallel } from "../shared/in-parallel";
import { endOf } from "../shared/jobs";
import { byController, controllerKey } from "../shared/ownership";
import { isManagedHere, isTracked, TRACKING_FINALIZER } from "./pods";

const CHANGES = {
  add: { finalizers: [TRACKING_FINALIZER] },
  remove: { "$deleteFromPrimitiveList/finalizers": [TRACKING_FINALIZER] },
};

/**
 * Resolves when the cache shows the change. With `ifUnchanged`, a pod that has changed since is a conflict. The
 * client's `removeFinalizer` always makes it one, so each status that an agent writes would hold up the count.
 */
export async function changeFinalizer(
  change: keyof typeof CHANGES,
  pods: readonly Pod[],
  { ifUnchanged }: { ifUnchanged: boolean },
  { client, watchSet }: ControllerContext,
): Promise<void> {
  const written: (Pod | undefined)[] = [];
  try {
    await inParallel(pods, async ({ metadata }) => {
      const resourceVersion = ifUnchanged ? metadata.resourceVersion : undefined;
      const patch = { metadata: { uid: metadata.uid, resourceVersion, ...CHANGES[change] } };
      written.push(await client.patch(Pods, metadata, patch, { type: "strategic" }).catch(ignoreNotFound));
    });
  } finally {
    for (const pod of written) await watchSet.watch(Pods).shows(pod);
  }
}

/** Removes the finalizer from the pods that no Job will count: theirs is gone, has ended or has let them go. */
export function runStrayRelease(context: ControllerContext): Promise<void> {
  const { client, watchSet } = context;
  const [pods, jobs] = [watchSet.watch(Pods), watchSet.watch(Jobs)];
  const controlledBy = pods.cache.index(byController);
  const jobsByKey = jobs.cache.index(keyOfJob);

  async function isAbandoned(pod: Pod): Promise<boolean> {
    const owner = controllerOf(pod);
    if (!owner) return true;
    if (owner.kind !== Jobs.kind) return false;
    // The cache may show a pod before its Job.
    const job =
      jobsByKey(byController(pod))[0] ??
      (await client.find(Jobs, { namespace: pod.metadata.namespace, name: owner.name }));
    return job?.metadata.uid !== owner.uid || isDone(job);
  }

  const work = async (key: string) => {
    await synced;
    const tracked = controlledBy(key).filter(isTracked);
    if (tracked[0] && (await isAbandoned(tracked[0])))
      await changeFinalizer("remove", tracked, { ifUnchanged: true }, context);
  };
  const queue = workQueueFor({ name: "job-stray-pods", concurrency: 4, work }, context);
  pods.subscribe(({ object: pod }) => {
    if (isTracked(pod) && jobsByKey(byController(pod)).every(isDone)) queue.add(byController(pod));
  });
  jobs.subscribe(({ type, object: job }) => {
    if (type === "DELETED" || isDone(job)) queue.add(keyOfJob(job));
  });
  const synced = watchSet.synced();
  return queue.stopped;
}

const keyOfJob = (job: Job) => controllerKey(job, job.metadata.uid);
const isDone = (job: Job) => isManagedHere(job) && endOf(job) !== undefined;
