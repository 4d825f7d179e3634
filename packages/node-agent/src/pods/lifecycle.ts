// The rules of a pod's life, which both the plan and the status follow.
import { type Container, isPodFinished, isSidecar, type Pod } from "@reddwarf/core";
import type { ContainerState, PodState, Run } from "./state";

const CRASH_BACKOFF = { firstMs: 10_000, maxMs: 300_000 };
/** A run that lasts this long wipes the slate. */
const STEADY_MS = 600_000;

export function stateOf(state: PodState, { name }: Container): ContainerState {
  return state.containers.get(name) ?? {};
}

export function isLive(run: Run | undefined): run is Run & { exit: undefined } {
  return run !== undefined && run.exit === undefined;
}

export function isPlainInit(pod: Pod, container: Container): boolean {
  return !isSidecar(container) && !pod.spec.containers.includes(container);
}

/** Whether a container is still to run, for the first time or again, if the pod goes on. */
export function isDue(pod: Pod, container: Container, run: Run | undefined): boolean {
  if (!run) return true;
  if (!run.exit) return false;
  if (isSidecar(container) || run.stopping?.isReplaced) return true;
  const policy = pod.spec.restartPolicy ?? "Always";
  if (run.exit.code !== 0) return policy !== "Never";
  // A new sandbox needs its init containers again.
  return isPlainInit(pod, container) ? run.isStale === true : policy === "Always";
}

/** The count of short runs in a row, once this one has ended. */
export function crashesAfter(run: Run | undefined, container: Container): number {
  if (!run?.exit || run.isStale || run.image !== container.image) return 0;
  return run.exit.finishedAtMs - run.startedAtMs >= STEADY_MS ? 1 : run.crashes + 1;
}

/** The first restart is at once. Then 10 s, 20 s and so on, up to five minutes. */
export function restartDelayMs(crashes: number): number {
  return crashes < 2 ? 0 : Math.min(CRASH_BACKOFF.firstMs * 2 ** (crashes - 2), CRASH_BACKOFF.maxMs);
}

/** The init containers that still hold up the rest. The first is the one whose turn it is. */
export function pendingInitContainers(pod: Pod, state: PodState): Container[] {
  const freshRun = (container: Container) => {
    const { run } = stateOf(state, container);
    return run?.isStale ? undefined : run;
  };
  if (pod.spec.containers.some(freshRun)) return [];
  const all = pod.spec.initContainers ?? [];
  const reached = all.findLastIndex(freshRun);
  const last = all[reached];
  if (!last) return all;
  const run = freshRun(last);
  const isPassed = isSidecar(last) ? isLive(run) && run.hasStarted : run?.exit?.code === 0;
  return all.slice(isPassed ? reached + 1 : reached);
}

/** How the pod ends, once that is certain. Its sidecars may still be running. */
export function outcomeOf(pod: Pod, state: PodState): "Succeeded" | "Failed" | undefined {
  if (state.failure) return "Failed";
  const isOver = (container: Container) => {
    const { run } = stateOf(state, container);
    return run?.exit !== undefined && !isDue(pod, container, run);
  };
  const succeeded = (container: Container) => stateOf(state, container).run?.exit?.code === 0;
  if (pod.spec.initContainers?.some((each) => isOver(each) && !succeeded(each))) return "Failed";
  const isCutShort = isDeleted(pod, state) && !hasActivity(state);
  if (!isCutShort && !pod.spec.containers.every(isOver)) return undefined;
  return pod.spec.containers.every(succeeded) ? "Succeeded" : "Failed";
}

export function isDeleted(pod: Pod, state: PodState): boolean {
  return state.isGone === true || pod.metadata.deletionTimestamp !== undefined;
}

/** Nothing more will be started. */
export function isEnding(pod: Pod, state: PodState): boolean {
  return isDeleted(pod, state) || isPodFinished(pod) || outcomeOf(pod, state) !== undefined;
}

export function hasActivity(state: PodState): boolean {
  return [...state.containers.values()].some(({ run, isStarting }) => isLive(run) || isStarting);
}
