import {
  type ContainerStateTerminated,
  type ContainerStatus,
  findCondition,
  isConditionTrue,
  isPodFinished,
  isPodReady,
  isSidecar,
  type Pod,
} from "@reddwarf/core";
import { ageColumn, ageOf, nameColumn, NONE } from "../columns";
import type { Column } from "../kind";

export const POD_COLUMNS: readonly Column<Pod>[] = [
  nameColumn,
  { name: "Ready", description: "How many of its containers are ready.", cell: readyCell },
  { name: "Status", description: "Its phase, or what keeps it from running.", cell: statusCell },
  { name: "Restarts", description: "How often its containers restarted, and when last.", cell: restartsCell },
  ageColumn,
  { name: "IP", wide: true, description: "Its first address.", cell: ({ status }) => status.podIP ?? NONE },
  {
    name: "Node",
    wide: true,
    description: "The node it is bound to.",
    cell: ({ spec }) => spec.nodeName ?? NONE,
  },
  {
    name: "Nominated Node",
    wide: true,
    description: "The node where room is being made for it.",
    cell: ({ status }) => status.nominatedNodeName ?? NONE,
  },
  { name: "Readiness Gates", wide: true, description: "How many of its gates are open.", cell: gatesCell },
];

function sidecarNames({ spec }: Pod): Set<string> {
  return new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name));
}

/** How far the init containers have got. */
function initProgress(pod: Pod) {
  const statuses = pod.status.initContainerStatuses ?? [];
  const sidecars = sidecarNames(pod);
  const passedCount = statuses.findIndex(
    ({ name, state, started }) => state?.terminated?.exitCode !== 0 && !(started && sidecars.has(name)),
  );
  const current = statuses[passedCount];
  const reached = current ? statuses.slice(0, passedCount + 1) : statuses;
  return {
    current,
    passedCount,
    reached,
    sidecars: reached.filter(({ name }) => sidecars.has(name)),
    isOver: !current || isConditionTrue(pod.status.conditions, "Initialized"),
  };
}

const isServing = ({ ready, state }: ContainerStatus) => ready && Boolean(state?.running);

function readyCell(pod: Pod): string {
  const { sidecars, isOver } = initProgress(pod);
  const serving = isOver ? (pod.status.containerStatuses ?? []).filter(isServing) : [];
  const helping = sidecars.filter(({ ready, started }) => ready && started);
  return `${serving.length + helping.length}/${pod.spec.containers.length + sidecarNames(pod).size}`;
}

function statusCell(pod: Pod): string {
  const { metadata, status } = pod;
  if (metadata.deletionTimestamp && status.reason === "NodeLost") return "Unknown";
  if (metadata.deletionTimestamp && !isPodFinished(pod)) return "Terminating";
  const { current, passedCount, isOver } = initProgress(pod);
  const isGated = findCondition(status.conditions, "PodScheduled")?.reason === "SchedulingGated";
  const waitingFor = current && troubleOf(current);
  const initStep =
    waitingFor && waitingFor !== "PodInitializing"
      ? waitingFor
      : `${passedCount}/${pod.spec.initContainers?.length ?? 0}`;
  return (
    (isOver ? containersCell(pod) : undefined) ??
    (current ? `Init:${initStep}` : isGated ? "SchedulingGated" : (status.reason ?? status.phase ?? ""))
  );
}

/** The first container that isn't running speaks for the pod, unless it is simply done. */
function containersCell(pod: Pod): string | undefined {
  const statuses = pod.status.containerStatuses ?? [];
  const first = statuses.map(troubleOf).find(Boolean);
  if (first !== "Completed" || !statuses.some(isServing)) return first;
  return isPodReady(pod) ? "Running" : "NotReady";
}

function troubleOf({ state }: ContainerStatus): string | undefined {
  return state?.waiting?.reason ?? (state?.terminated && endOf(state.terminated));
}

function endOf({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

function restartsCell(pod: Pod, nowMs: number): string {
  const { reached, sidecars, isOver } = initProgress(pod);
  const counted = isOver ? [...sidecars, ...(pod.status.containerStatuses ?? [])] : reached;
  const restarts = counted.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const ends = counted.map(({ lastState }) => lastState?.terminated?.finishedAt ?? "");
  const last = ends.sort().at(-1);
  return restarts > 0 && last ? `${restarts} (${ageOf(last, nowMs)} ago)` : String(restarts);
}

function gatesCell({ spec: { readinessGates }, status }: Pod): string {
  if (!readinessGates) return NONE;
  const met = new Set(status.conditions?.filter((each) => each.status === "True").map(({ type }) => type));
  return `${readinessGates.filter(({ conditionType }) => met.has(conditionType)).length}/${readinessGates.length}`;
}
