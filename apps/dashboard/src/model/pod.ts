import { type ContainerStatus, findCondition, isPodReady, type Pod, podRequests } from "@reddwarf/core";
import type { Health } from "./health";
import { perObject } from "./memo";

export const POD_STATES = {
  running: { tone: "good", label: "Running" },
  unready: { tone: "busy", label: "Unready" },
  waiting: { tone: "warn", label: "Waiting" },
  failing: { tone: "bad", label: "Failing" },
  stopping: { tone: "idle", label: "Stopping" },
  done: { tone: "idle", label: "Done" },
} as const satisfies Record<string, Health>;

export type PodState = keyof typeof POD_STATES;

export interface PodHealth extends Health {
  readonly state: PodState;
}

const ORDINARY_WAITS = ["ContainerCreating", "PodInitializing"];

/** The state that colours a pod's tile, and the most telling word for it. */
export const healthOfPod = perObject((pod: Pod): PodHealth => {
  const [state, label = POD_STATES[state].label] = stateOf(pod);
  return { state, tone: POD_STATES[state].tone, label };
});

export const requestsOf = perObject((pod: Pod) => podRequests(pod.spec));

export function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
}

export function healthOfContainer({ state = {}, ready }: Partial<ContainerStatus> = {}): Health {
  const { running, terminated, waiting } = state;
  if (running) return ready ? POD_STATES.running : POD_STATES.unready;
  if (terminated?.exitCode === 0) return POD_STATES.done;
  if (terminated) return { tone: "bad", label: terminated.reason ?? "Error" };
  if (!waiting?.reason) return { tone: "idle", label: "Not started" };
  return { tone: ORDINARY_WAITS.includes(waiting.reason) ? "busy" : "bad", label: waiting.reason };
}

function stateOf(pod: Pod): [PodState, string?] {
  const { metadata, spec, status } = pod;
  if (status.phase === "Succeeded") return ["done"];
  const containers = statusesOf(pod).map(healthOfContainer);
  const trouble = containers.find(({ tone }) => tone === "bad")?.label;
  if (status.phase === "Failed") return ["failing", status.reason ?? trouble ?? "Failed"];
  if (metadata.deletionTimestamp) return ["stopping"];
  if (!spec.nodeName) return ["waiting", findCondition(status.conditions, "PodScheduled")?.reason];
  if (trouble) return ["failing", trouble];
  if (isPodReady(pod)) return ["running"];
  return ["unready", status.phase === "Pending" ? "Starting" : undefined];
}

const WORST_FIRST: readonly PodState[] = ["failing", "waiting", "unready", "running", "stopping", "done"];

/** For a place that has room for only some. */
export function worstFirst(pods: readonly Pod[]): Pod[] {
  const byState = Map.groupBy(pods, (pod) => healthOfPod(pod).state);
  return WORST_FIRST.flatMap((state) => byState.get(state) ?? []);
}
