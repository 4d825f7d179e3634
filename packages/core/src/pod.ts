import { isConditionTrue } from "./api/conditions";
import type { Container, Pod, PodSpec } from "./api/types.generated";
import { Quantity } from "./quantity";
import { ResourceQuantities } from "./resource-quantities";

export const DEFAULT_SCHEDULER_NAME = "default-scheduler";

/** Begins the name of the volume that admission adds for a pod's ServiceAccount token. */
export const TOKEN_VOLUME_PREFIX = "kube-api-access-";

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

/** The most that the containers need at one time. It is exact, and keeps the units that they were given in. */
export function containerTotals(spec: PodSpec, side: "requests" | "limits"): Map<string, Quantity> {
  const running = new Map<string, Quantity>();
  const peak = new Map<string, Quantity>();
  allContainers(spec).forEach((container, index) => {
    const keepsRunning = index >= (spec.initContainers?.length ?? 0) || isSidecar(container);
    for (const [name, text] of Object.entries(container.resources?.[side] ?? {})) {
      const total = (running.get(name) ?? Quantity.ZERO).plus(Quantity.parse(text));
      if (keepsRunning) running.set(name, total);
      if (total.compare(peak.get(name) ?? total) >= 0) peak.set(name, total);
    }
  });
  return peak;
}

/** Like `containerTotals`, but with what `spec.resources` sets for the pod as a whole in their place. */
export function podTotals(spec: PodSpec, side: "requests" | "limits"): Map<string, Quantity> {
  const totals = containerTotals(spec, side);
  for (const [name, text] of Object.entries(spec.resources?.[side] ?? {}))
    totals.set(name, Quantity.parse(text));
  return totals;
}
