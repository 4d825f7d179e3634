import {
  allContainers,
  type Container,
  type ContainerStateTerminated,
  type ContainerStatus,
  findCondition,
  isConditionTrue,
  isPodFinished,
  type Pod,
  type PodCondition,
  type PodStatus,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import {
  hasActivity,
  isEnding,
  isLive,
  isPlainInit,
  outcomeOf,
  pendingInitContainers,
  stateOf,
} from "./lifecycle";
import type { PodState, Run } from "./state";

/** The status that a pod should have. What others have written into it stays. */
export function podStatus(pod: Pod, state: PodState, hostIp: string, nowMs: number): PodStatus {
  // Who sees a finished pod may reuse its resources, so it is finished only when they are free.
  const isAtRest = !hasActivity(state) && ["halted", "removed"].includes(state.sandbox);
  const outcome = isAtRest ? outcomeOf(pod, state) : undefined;
  const podIp = state.podIp ?? (isEnding(pod, state) ? pod.status.podIP : undefined);
  const phase = isPodFinished(pod) ? pod.status.phase : (outcome ?? activePhase(pod, state));
  // kubectl would show a container's reason for waiting in place of the pod's reason for failing.
  const failedUnstarted =
    phase === "Failed" && !allContainers(pod.spec).some((each) => stateOf(state, each).run);
  const statuses = (containers: Container[] = []) =>
    failedUnstarted || containers.length === 0
      ? undefined
      : containers.map((each) => reportable(pod, each, containerStatus(pod, state, each)));
  return {
    ...pod.status,
    ...(outcome && state.failure),
    observedGeneration: pod.metadata.generation,
    phase,
    conditions: conditions(pod, state, phase, timestamp(nowMs)),
    hostIP: hostIp,
    hostIPs: [{ ip: hostIp }],
    podIP: podIp,
    podIPs: podIp ? [{ ip: podIp }] : undefined,
    startTime: timestamp(state.startedAtMs),
    initContainerStatuses: statuses(pod.spec.initContainers),
    containerStatuses: statuses(pod.spec.containers),
  };
}

function activePhase(pod: Pod, state: PodState): "Pending" | "Running" {
  return pod.spec.containers.every((container) => stateOf(state, container).run) ? "Running" : "Pending";
}

/**
 * Unless the pod always restarts, the API lets no container leave a successful end. So an init container that
 * runs again for a new sandbox shows its first result until it has another.
 */
function reportable(pod: Pod, container: Container, status: ContainerStatus): ContainerStatus {
  if (pod.spec.restartPolicy === "Always" || !isPlainInit(pod, container) || status.state?.terminated)
    return status;
  const reported = pod.status.initContainerStatuses?.find(({ name }) => name === container.name);
  return reported?.state?.terminated?.exitCode === 0 ? reported : status;
}

export function containerStatus(pod: Pod, state: PodState, container: Container): ContainerStatus {
  const { run, previous, setback } = stateOf(state, container);
  const common = {
    name: container.name,
    image: run?.image ?? container.image ?? "",
    imageID: run?.imageId ?? "",
    containerID: run?.id,
    restartCount: run?.attempt ?? 0,
    ready: isReady(pod, state, container),
    started: isLive(run) && run.hasStarted === true,
  };
  const last = (ended: Run | undefined) => (ended?.exit ? { terminated: terminated(ended) } : {});
  if (isLive(run)) {
    return {
      ...common,
      state: { running: { startedAt: timestamp(run.startedAtMs) } },
      lastState: last(previous),
    };
  }
  // One that is being replaced must never show as ended, or the API would hold it to that.
  const isAwaited = (setback !== undefined || run?.stopping?.isReplaced) && !isEnding(pod, state);
  if (run && !isAwaited) return { ...common, state: last(run), lastState: last(previous) };
  const usual = pod.spec.initContainers?.length ? "PodInitializing" : "ContainerCreating";
  const waiting = { reason: setback?.reason ?? usual, message: (setback ?? state.setback)?.message };
  return { ...common, state: { waiting }, lastState: last(run) };
}

function terminated({ id, startedAtMs, exit }: Run): ContainerStateTerminated | undefined {
  return (
    exit && {
      exitCode: exit.code,
      reason: exit.reason,
      message: exit.message,
      startedAt: timestamp(startedAtMs),
      finishedAt: timestamp(exit.finishedAtMs),
      containerID: id,
    }
  );
}

function isReady(pod: Pod, state: PodState, container: Container): boolean {
  const { run } = stateOf(state, container);
  if (isPlainInit(pod, container)) return run?.exit?.code === 0;
  return isLive(run) && run.hasStarted === true && run.isReady === true && !run.unhealthy;
}

type Lack = Pick<PodCondition, "reason" | "message"> | undefined;

function conditions(pod: Pod, state: PodState, phase: PodStatus["phase"], now: string): PodCondition[] {
  const lack = (reason: string, what: string, names: string[]): Lack =>
    names.length > 0 ? { reason, message: `${what}: [${names.join(" ")}]` } : undefined;
  const names = (containers: Container[]) => containers.map(({ name }) => name);
  const unready = allContainers(pod.spec).filter(
    (each) => !isPlainInit(pod, each) && !isReady(pod, state, each),
  );
  const closedGates = (pod.spec.readinessGates ?? [])
    .map(({ conditionType }) => conditionType)
    .filter((type) => !isConditionTrue(pod.status.conditions, type));
  const ended = { Succeeded: { reason: "PodCompleted" }, Failed: { reason: "PodFailed" } }[phase as string];
  const containersReady =
    ended ?? lack("ContainersNotReady", "containers with unready status", names(unready));
  const uninitialized = activePhase(pod, state) === "Running" ? [] : pendingInitContainers(pod, state);
  const lacks: Record<string, Lack> = {
    PodReadyToStartContainers: state.isSandboxUp ? undefined : {},
    Initialized: lack("ContainersNotInitialized", "containers with incomplete status", names(uninitialized)),
    Ready:
      containersReady ?? lack("ReadinessGatesNotReady", "readiness gates that are not true", closedGates),
    ContainersReady: containersReady,
    PodScheduled: undefined,
  };
  const observedGeneration = pod.metadata.generation;
  let all = pod.status.conditions ?? [];
  for (const [type, lacking] of Object.entries(lacks)) {
    // The server fills in a null, whose absence would look like a change.
    const { lastProbeTime } = findCondition(all, type) ?? {};
    const status = lacking ? "False" : "True";
    all = withCondition(all, { type, status, ...lacking, observedGeneration, lastProbeTime }, now);
  }
  return all;
}
