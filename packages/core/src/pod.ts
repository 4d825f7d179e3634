import { isConditionTrue } from "./api/conditions";
import type { Container, Pod, PodSpec } from "./api/types.generated";
import { ResourceQuantities } from "./resource-quantities";

export const DEFAULT_SCHEDULER_NAME = "default-scheduler";

/** An init container that keeps running beside the pod's containers. */
export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === "Always";
}

export function allContainers(spec: PodSpec): Container[] {
  return [...(spec.initContainers ?? []), ...spec.containers];
}

export function isPodFinished(pod: Pod): boolean {
  return pod.status.phase === "Succeeded" || pod.status.phase === "Failed";
}

export function isPodReady(pod: Pod): boolean {
  return isConditionTrue(pod.status.conditions, "Ready");
}

/**
 * The most that a pod needs at any one time: its containers with all sidecars, or one init container with
 * the sidecars started before it.
 */
export function peakOverContainers(
  spec: PodSpec,
  need: (container: Container) => ResourceQuantities,
): ResourceQuantities {
  let sidecars = ResourceQuantities.NONE;
  let whileStarting = ResourceQuantities.NONE;
  for (const container of spec.initContainers ?? []) {
    const together = sidecars.plus(need(container));
    if (isSidecar(container)) sidecars = together;
    else whileStarting = whileStarting.max(together);
  }
  return spec.containers.reduce((sum, container) => sum.plus(need(container)), sidecars).max(whileStarting);
}

/** What a pod takes from its node's allocatable resources. */
export function podRequests(spec: PodSpec): ResourceQuantities {
  return peakOverContainers(spec, (container) => ResourceQuantities.from(container.resources?.requests))
    .overriddenBy(ResourceQuantities.from(spec.resources?.requests))
    .plus(ResourceQuantities.from(spec.overhead));
}
