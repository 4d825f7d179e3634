import {
  type ApiObject,
  claimNamesOf,
  controllerReference,
  type Draft,
  findCondition,
  isPodFinished,
  keyOf,
  type Pod,
  type PodTemplateSpec,
  type Resource,
} from "@reddwarf/core";
import { soonestAfter } from "./pace";

export const byNode = (pod: Pod) => pod.spec.nodeName || undefined;

export function claimKeysOf(pod: Pod): string[] {
  return claimNamesOf(pod).map((name) => keyOf({ namespace: pod.metadata.namespace, name }));
}

/** Whether it counts as a replica. */
export function isPodActive(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && !isPodFinished(pod);
}

/** When a pod has been, or will have been, ready for long enough. Infinity if it is not ready. */
export function availableAtMs(pod: Pod, minReadySeconds = 0): number {
  const ready = findCondition(pod.status.conditions, "Ready");
  if (ready?.status !== "True") return Infinity;
  // Without a wait, the node's clock must not matter.
  if (minReadySeconds === 0) return 0;
  return ready.lastTransitionTime ? Date.parse(ready.lastTransitionTime) + minReadySeconds * 1000 : Infinity;
}

/** When time alone will next make one of them available. */
export function nextAvailableAtMs(
  pods: readonly Pod[],
  minReadySeconds: number | undefined,
  nowMs: number,
): number {
  return soonestAfter(
    nowMs,
    pods.map((pod) => availableAtMs(pod, minReadySeconds)),
  );
}

export function podFrom<O extends ApiObject>(
  template: PodTemplateSpec,
  resource: Resource<O>,
  owner: O,
): Draft<Pod> {
  const { name, namespace } = owner.metadata;
  const { metadata: { labels, annotations, finalizers } = {}, spec } = template;
  const ownerReferences = [controllerReference(resource, owner)];
  const generateName = `${name.slice(0, 252)}-`;
  return { metadata: { generateName, namespace, labels, annotations, finalizers, ownerReferences }, spec };
}

export function isPodAvailable(pod: Pod, minReadySeconds: number | undefined, nowMs: number): boolean {
  return isPodActive(pod) && availableAtMs(pod, minReadySeconds) <= nowMs;
}
