import { findCondition, type Job, type Pod } from "@reddwarf/core";
import { containerStatusesOf, hasFailed, hasSucceeded } from "./failures";
import { isTracked } from "./pods";

const FIRST_MS = 10_000;
const MAX_MS = 600_000;
const FAILURES_TO_MAX = 1 + Math.ceil(Math.log2(MAX_MS / FIRST_MS));

/** The failures since a Job's last success. It is carried from pass to pass, as evicted pods leave no trace. */
export interface Streak {
  readonly succeededAtMs: number;
  /** By the pod's uid. */
  readonly failedAtMs: ReadonlyMap<string, number>;
}

export const NO_STREAK: Streak = { succeededAtMs: 0, failedAtMs: new Map() };

export function streakAfter(streak: Streak, job: Job, pods: readonly Pod[]): Streak {
  let { succeededAtMs } = streak;
  const failedAtMs = new Map(streak.failedAtMs);
  for (const pod of pods) {
    const { uid, deletionTimestamp } = pod.metadata;
    // The Job itself stopped it, or has seen to it already.
    if (deletionTimestamp && !isTracked(pod)) continue;
    if (hasSucceeded(pod)) succeededAtMs = Math.max(succeededAtMs, endedAtMs(pod));
    else if (hasFailed(job, pod) && !failedAtMs.has(uid)) failedAtMs.set(uid, endedAtMs(pod));
  }
  const since = [...failedAtMs].filter(([, atMs]) => atMs >= succeededAtMs).sort(([, a], [, b]) => b - a);
  return { succeededAtMs, failedAtMs: new Map(since.slice(0, FAILURES_TO_MAX)) };
}

export function streakEndsAtMs({ failedAtMs }: Streak): number {
  return failedAtMs.size > 0 ? retryAtMs(Math.max(...failedAtMs.values()), failedAtMs.size) : 0;
}

export function retryAtMs(failedAtMs: number, failures: number): number {
  return failedAtMs + Math.min(FIRST_MS * 2 ** (failures - 1), MAX_MS);
}

export function endedAtMs(pod: Pod): number {
  const { creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata;
  const exitsMs = containerStatusesOf(pod).map(({ state }) =>
    Date.parse(state?.terminated?.finishedAt ?? ""),
  );
  if (exitsMs.length > 0 && exitsMs.every((atMs) => atMs > 0)) return Math.max(...exitsMs);
  if (deletionTimestamp) return Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000;
  const ready = findCondition(pod.status.conditions, "Ready");
  return Date.parse((ready?.status === "False" && ready.lastTransitionTime) || creationTimestamp);
}
