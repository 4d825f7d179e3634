import type { ControllerContext } from "@reddwarf/client";
import { type Pod, Pods } from "@reddwarf/core";
import type { Scheduler } from "./scheduler";
import { type Resident, residentOf } from "./snapshot/resident";
import { UNFINISHED_PODS } from "./snapshot/trim";

/** Shows the scheduler every pod, through a watch that has no cache: a bound pod is kept only as a `Resident`. */
export function feedPods(
  { watchSet, logger }: Pick<ControllerContext, "watchSet" | "logger">,
  scheduler: Pick<Scheduler, "onPod" | "onPodList">,
): { synced: Promise<void>; stopped: Promise<void> } {
  let onListed!: () => void;
  const listed = new Promise<void>((resolve) => (onListed = resolve));
  const stopped = watchSet.feed<Pod, Pod | Resident>(Pods, UNFINISHED_PODS, {
    dropsManagedFields: true,
    pick: (pod) => (pod.spec.nodeName ? residentOf(pod, pod.spec.nodeName) : slim(pod)),
    replace(pods) {
      scheduler.onPodList(pods);
      onListed();
    },
    apply(event) {
      try {
        slim(event.object);
        scheduler.onPod(event);
      } catch (err) {
        // The watch would else resume before this event, and never get past it.
        logger.error({ err }, "could not take in a pod");
      }
    },
  });
  return { synced: Promise.race([listed, stopped]), stopped };
}

function slim(pod: Pod): Pod {
  if (pod.metadata.managedFields) pod.metadata.managedFields = undefined;
  return pod;
}
