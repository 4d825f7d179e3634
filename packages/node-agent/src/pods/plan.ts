import { allContainers, type Container, isPodFinished, isSidecar, type Pod } from "@reddwarf/core";
import {
  crashesAfter,
  hasActivity,
  isDeleted,
  isDue,
  isEnding,
  isLive,
  isPlainInit,
  pendingInitContainers,
  restartDelayMs,
  stateOf,
} from "./lifecycle";
import type { Cause, PodState, Run } from "./state";

export type SandboxStep = { readonly op: "boot" | "halt" | "remove" };

export type ContainerStep = { readonly container: Container } & (
  | { readonly op: "start" | "signal" | "kill" }
  | { readonly op: "backOff"; readonly cause: Cause; readonly untilMs: number }
  | { readonly op: "stop"; readonly message: string; readonly isReplaced: boolean }
);

export type Step =
  SandboxStep | ContainerStep | { readonly op: "end" } | { readonly op: "fail"; cause: Cause };

/** A step, and the time before which it must not be taken. */
export type Planned = Step & { readonly atMs?: number };

const DEFAULT_GRACE_SECONDS = 30;
/** However short the grace period, a process has this long between its stop signal and SIGKILL. */
const SIGNAL_TO_KILL_MS_MIN = 2000;
/** How long a failed pull shows its own error before it shows as a back-off. */
const PULL_ERROR_SHOWN_MS = 3000;

/** What is to be done next for a pod. Taking a step changes the state, and the next plan goes on from there. */
export function plan(pod: Pod, state: PodState): Planned[] {
  if (isEnding(pod, state)) return planEnd(pod, state);
  const steps = [...planDeadline(pod, state), ...planReplacements(pod, state)];
  if (state.sandbox === "running") return [...steps, ...planStarts(pod, state)];
  return state.sandbox === "changing" ? steps : [...steps, { op: "boot", atMs: state.setback?.retryAtMs }];
}

function planDeadline({ spec }: Pod, state: PodState): Planned[] {
  const seconds = spec.activeDeadlineSeconds;
  if (seconds === undefined) return [];
  const cause = {
    reason: "DeadlineExceeded",
    message: `The pod was active past its deadline of ${seconds} s`,
  };
  return [{ op: "fail", cause, atMs: state.startedAtMs + seconds * 1000 }];
}

function planStarts(pod: Pod, state: PodState): Planned[] {
  const { containers, initContainers = [] } = pod.spec;
  const [turn] = pendingInitContainers(pod, state);
  const passed = turn ? initContainers.slice(0, initContainers.indexOf(turn)) : initContainers;
  const steps = [...passed.filter(isSidecar), ...(turn ? [turn] : [])].flatMap((container) =>
    planStart(pod, state, container),
  );
  if (turn) return steps;
  // In their order, each after the postStart hook of the one before. One that has a setback is passed over.
  for (const container of containers) {
    const { run, isStarting, setback } = stateOf(state, container);
    steps.push(...planStart(pod, state, container));
    if (!setback && (isStarting || !run)) break;
  }
  return steps;
}

function planStart(pod: Pod, state: PodState, container: Container): Planned[] {
  const { run, isStarting, setback } = stateOf(state, container);
  if (isStarting || !isDue(pod, container, run)) return [];
  if (setback) {
    const retry: Planned = { op: "start", container, atMs: setback.retryAtMs };
    if (setback.reason !== "ErrImagePull") return [retry];
    const message = `Back-off pulling image "${container.image ?? ""}": ${setback.message}`;
    const cause = { reason: "ImagePullBackOff", message };
    const atMs = setback.sinceMs + PULL_ERROR_SHOWN_MS;
    return [{ op: "backOff", container, cause, untilMs: setback.retryAtMs, atMs }, retry];
  }
  const delayMs = restartDelayMs(crashesAfter(run, container));
  if (!run?.exit || delayMs === 0) return [{ op: "start", container }];
  const message = `Back-off ${delayMs / 1000}s restarting failed container ${container.name}`;
  const cause = { reason: "CrashLoopBackOff", message };
  return [{ op: "backOff", container, cause, untilMs: run.exit.finishedAtMs + delayMs }];
}

/** Stops the containers that are unhealthy, or whose image has been changed. */
function planReplacements(pod: Pod, state: PodState): Planned[] {
  return allContainers(pod.spec).flatMap((container): Planned[] => {
    const { run } = stateOf(state, container);
    if (!isLive(run)) return [];
    if (run.stopping) return planSignals(pod, container, run, Infinity);
    if (run.unhealthy) {
      const isReplaced = pod.spec.restartPolicy !== "Never";
      return [{ op: "stop", container, message: run.unhealthy.message, isReplaced }];
    }
    if (run.image === container.image || isPlainInit(pod, container)) return [];
    const message = `Container ${container.name} definition changed, will be restarted`;
    return [{ op: "stop", container, message, isReplaced: true }];
  });
}

function planEnd(pod: Pod, state: PodState): Planned[] {
  if (state.endingSinceMs === undefined) return [{ op: "end" }];
  if (hasActivity(state)) return planStops(pod, state, state.endingSinceMs + endingGraceMs(pod, state));
  const atMs = state.setback?.retryAtMs;
  if (state.sandbox === "changing" || state.sandbox === "removed") return [];
  if (isDeleted(pod, state)) return [{ op: "remove", atMs }];
  const isAtRest = state.sandbox === "halted" || (state.sandbox === "absent" && isPodFinished(pod));
  return isAtRest ? [] : [{ op: "halt", atMs }];
}

/** Sidecars go last, in reverse order, unless the time runs out first. */
function planStops(pod: Pod, state: PodState, deadlineMs: number): Planned[] {
  const live = allContainers(pod.spec).filter((container) => isLive(stateOf(state, container).run));
  return live.flatMap((container): Planned[] => {
    const { run } = stateOf(state, container);
    if (run?.stopping) return planSignals(pod, container, run, deadlineMs);
    const atMs = isSidecar(container) && container !== live.at(-1) ? deadlineMs : undefined;
    return [
      { op: "stop", container, message: `Stopping container ${container.name}`, isReplaced: false, atMs },
    ];
  });
}

function planSignals(pod: Pod, container: Container, run: Run, podDeadlineMs: number): Planned[] {
  const { stopping, unhealthy } = run;
  if (!stopping || stopping.isKilled) return [];
  const graceSeconds = unhealthy?.graceSeconds ?? graceSecondsOf(pod);
  const deadlineMs = Math.min(podDeadlineMs, stopping.sinceMs + graceSeconds * 1000);
  if (stopping.signalledAtMs === undefined) {
    return [{ op: "signal", container, atMs: stopping.isHookDone ? undefined : deadlineMs }];
  }
  return [
    { op: "kill", container, atMs: Math.max(deadlineMs, stopping.signalledAtMs + SIGNAL_TO_KILL_MS_MIN) },
  ];
}

function graceSecondsOf({ metadata, spec }: Pod): number {
  return metadata.deletionGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
}

function endingGraceMs(pod: Pod, state: PodState): number {
  return state.isGone ? 0 : graceSecondsOf(pod) * 1000;
}
