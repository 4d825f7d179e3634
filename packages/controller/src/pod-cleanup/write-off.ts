import { type ControllerContext, ignoreNotFound } from "@reddwarf/client";
import { isPodFinished, type Pod, type PodCondition, Pods, timestamp, withCondition } from "@reddwarf/core";

/** Removes a pod whose end no agent will report. It is failed first, since a finalizer, such as a Job's, may wait for that. */
export async function writeOff(
  pod: Pod,
  { client, watchSet }: ControllerContext,
  why?: PodCondition,
): Promise<void> {
  if (!isPodFinished(pod)) {
    const conditions = why ? withCondition(pod.status.conditions, why, timestamp()) : pod.status.conditions;
    await client
      .updateStatus(Pods, { ...pod, status: { ...pod.status, phase: "Failed", conditions } })
      .catch(ignoreNotFound);
  }
  const last = await client.delete(Pods, pod.metadata, { gracePeriodSeconds: 0 }).catch(ignoreNotFound);
  await watchSet.watch(Pods).shows(last);
}
