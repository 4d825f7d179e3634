import type { ContainerStateTerminated, ContainerStatus } from "@reddwarf/core";
import type { Exit, RuntimeContainer } from "../runtimes/runtime";
import type { ContainerState, Run } from "./state";

export function runOf(container: RuntimeContainer, runtimeName: string): Run {
  const { attempt, crashes, image, imageId } = container.identity;
  const { startedAtMs, exit } = container;
  return { id: `${runtimeName}://${container.id}`, attempt, crashes, image, imageId, startedAtMs, exit };
}

/**
 * Pieces a container's state together from the runs that the host still has, oldest first, and from the status
 * last reported. That alone remains after `reddwarf down`, and knows what the probes had found.
 */
export function recollect(
  found: readonly Run[],
  reported: ContainerStatus | undefined,
  nowMs: number,
): ContainerState {
  const told = reportedRuns(reported, nowMs);
  const known = found.map((run) => {
    if (run.id !== reported?.containerID) return run;
    const exit = run.exit && { ...run.exit, message: run.exit.message ?? told.at(-1)?.exit?.message };
    return { ...run, exit, hasStarted: reported.started, isReady: reported.ready };
  });
  const earlier = told.filter(({ attempt }) => attempt < (found[0]?.attempt ?? Infinity));
  const runs = [...earlier, ...known];
  return { run: runs.at(-1), previous: runs.at(-2) };
}

function reportedRuns(status: ContainerStatus | undefined, nowMs: number): Run[] {
  if (!status) return [];
  const { state, lastState, restartCount, image, imageID, containerID } = status;
  const lost: ContainerStateTerminated | undefined = state?.running && {
    exitCode: 137,
    reason: "ContainerStatusUnknown",
    message: "The container was gone when the agent started",
    startedAt: state.running.startedAt,
    containerID,
  };
  const ends = [lastState?.terminated, state?.terminated ?? lost].filter((end) => end !== undefined);
  const time = (text: string | undefined) => (text ? Date.parse(text) : nowMs);
  return ends.map((end, index) => ({
    id: end.containerID ?? "",
    attempt: restartCount - (ends.length - 1 - index),
    crashes: 0,
    image,
    imageId: imageID,
    startedAtMs: time(end.startedAt),
    isStale: true,
    exit: {
      code: end.exitCode,
      reason: (end.reason ?? "Error") as Exit["reason"],
      message: end.message,
      finishedAtMs: time(end.finishedAt),
    },
  }));
}
