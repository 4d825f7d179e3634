// What the fleet says of a pod. It remembers nothing, so all follows from the pod as the API has it.
import {
  type Container,
  type ContainerState,
  isConditionTrue,
  isPodFinished,
  isPodReady,
  isSidecar,
  type Pod,
  type PodStatus,
  timestamp,
} from "@reddwarf/core";
import { simulatedEndOf } from "../pods/simulated-end";
import { WaitingError } from "../pods/state";

const KILLED = 137;

export type Step =
  | { readonly kind: "run" }
  | { readonly kind: "end"; readonly exitCode: number; readonly dueMs: number }
  | { readonly kind: "delete" };

/** Undefined for a pod that needs nothing more, as nearly all do. */
export function nextStep(pod: Pod): Step | undefined {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers = [] } = pod.metadata;
  if (deletionTimestamp) {
    // Whoever holds it, such as its Job, waits to see how it ended.
    if (finalizers.length > 0 && !isPodFinished(pod)) return { kind: "end", exitCode: KILLED, dueMs: 0 };
    return deletionGracePeriodSeconds === 0 ? undefined : { kind: "delete" };
  }
  if (isPodFinished(pod)) return undefined;
  if (pod.status.phase !== "Running" || isPodReady(pod) !== areGatesOpen(pod)) return { kind: "run" };
  return ownEnd(pod);
}

/** A strategic merge patch, which leaves others' conditions alone. */
export function runningStatus(pod: Pod, podIp: string): PodStatus {
  const startTime = pod.status.startTime ?? timestamp();
  const met = {
    PodReadyToStartContainers: true,
    Initialized: true,
    ContainersReady: true,
    Ready: areGatesOpen(pod),
  };
  return {
    ...statusOf(pod, { running: { startedAt: startTime } }, met),
    phase: "Running",
    startTime,
    podIP: podIp,
    podIPs: [{ ip: podIp }],
  };
}

export function endedStatus(pod: Pod, exitCode: number): PodStatus {
  const met = { PodReadyToStartContainers: false, ContainersReady: false, Ready: false };
  return { ...statusOf(pod, ended(pod, exitCode), met), phase: exitCode === 0 ? "Succeeded" : "Failed" };
}

function statusOf(pod: Pod, state: ContainerState, met: Record<string, boolean>): PodStatus {
  const isRunning = state.running !== undefined;
  const current = ({ name, image = "" }: Container) => ({
    name,
    image,
    imageID: "",
    restartCount: 0,
    ready: isRunning,
    started: isRunning,
    state,
  });
  const completed = (container: Container) => ({
    ...current(container),
    ready: true,
    started: false,
    state: ended(pod, 0),
  });
  const lastTransitionTime = timestamp();
  const conditions = Object.entries(met)
    .filter(([type, isMet]) => !isMet || !isConditionTrue(pod.status.conditions, type))
    .map(([type, isMet]) => ({ type, status: isMet ? "True" : "False", reason: "", lastTransitionTime }));
  return {
    observedGeneration: pod.metadata.generation,
    conditions,
    initContainerStatuses: pod.spec.initContainers?.map((each) =>
      isSidecar(each) ? current(each) : completed(each),
    ),
    containerStatuses: pod.spec.containers.map(current),
  };
}

function ended({ status }: Pod, exitCode: number): ContainerState {
  const finishedAt = timestamp();
  const reason = exitCode === 0 ? "Completed" : "Error";
  return { terminated: { exitCode, reason, startedAt: status.startTime ?? finishedAt, finishedAt } };
}

function areGatesOpen({ spec, status }: Pod): boolean {
  return (
    spec.readinessGates?.every(({ conditionType }) => isConditionTrue(status.conditions, conditionType)) ??
    true
  );
}

/** A container that would be restarted is shown as running on, and so is one whose annotations make no sense. */
function ownEnd(pod: Pod): Step | undefined {
  const { restartPolicy, containers } = pod.spec;
  if (restartPolicy === "Always" || !containers[0]) return undefined;
  try {
    const end = simulatedEndOf(pod, containers[0]);
    if (!end || (end.code !== 0 && restartPolicy === "OnFailure")) return undefined;
    return { kind: "end", exitCode: end.code, dueMs: Date.parse(pod.status.startTime ?? "") + end.afterMs };
  } catch (error) {
    if (error instanceof WaitingError) return undefined;
    throw error;
  }
}
