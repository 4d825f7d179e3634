import { type ControllerContext, ignoreNotFound, workQueueFor } from "@reddwarf/client";
import { isPodFinished, keyOf, Nodes, type Pod, Pods } from "@reddwarf/core";
import { type ControllerOptions, FINISHED_PODS_MAX } from "../options";
import { inParallel } from "../shared/in-parallel";
import { restAfter } from "../shared/pace";
import { byNode } from "../shared/pods";
import { beyondThreshold, isOutOfService, isStranded } from "./plan";
import { writeOff } from "./write-off";

/** Removes the terminating pods that were never bound, or whose node is out of service. */
export function runStrandedPodCleanup(context: ControllerContext): Promise<void> {
  const [pods, nodes] = [context.watchSet.watch(Pods), context.watchSet.watch(Nodes)];
  const podsOn = pods.cache.index(byNode);
  const nodeNamed = (name: string) => nodes.cache.get(name);
  const work = async (key: string) => {
    const pod = pods.cache.get(key);
    if (pod && isStranded(pod, nodeNamed)) await writeOff(pod, context);
  };
  // Only the few that are stranded are queued, since every change to every pod comes by here.
  const queue = workQueueFor({ name: "stranded-pods", concurrency: 16, work }, context);
  const consider = (pod: Pod) => {
    if (isStranded(pod, nodeNamed)) queue.add(keyOf(pod.metadata));
  };
  pods.subscribe(({ object }) => consider(object));
  nodes.subscribe(({ object }) => {
    if (isOutOfService(object)) podsOn(object.metadata.name).forEach(consider);
  });
  return queue.stopped;
}

/** Keeps the number of finished pods in the cluster within a threshold. */
export async function runFinishedPodCleanup(
  context: ControllerContext,
  { finishedPodsMax = FINISHED_PODS_MAX }: ControllerOptions,
): Promise<void> {
  if (finishedPodsMax === 0) return;
  const pods = context.watchSet.watch(Pods);
  const finished = new Map<string, Pod>();
  const work = async () => {
    await inParallel(beyondThreshold([...finished.values()], finishedPodsMax), async ({ metadata }) =>
      pods.shows(await context.client.delete(Pods, metadata).catch(ignoreNotFound)),
    );
    await restAfter(finished.size, context.signal);
  };
  const queue = workQueueFor({ name: "finished-pods", concurrency: 1, work }, context);
  pods.subscribe(({ type, object: pod }) => {
    const { uid, deletionTimestamp } = pod.metadata;
    if (type !== "DELETED" && !deletionTimestamp && isPodFinished(pod)) finished.set(uid, pod);
    else finished.delete(uid);
    if (finished.size > finishedPodsMax) queue.add("all");
  });
  await queue.stopped;
}
