import {
  getOwn,
  isPodReady,
  type Pod,
  type PodDisruptionBudget,
  type PodDisruptionBudgetStatus,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { amountOf } from "../shared/amounts";

/** An eviction that was granted, but has not deleted its pod in this time, has failed. */
const EVICTION_MS_MAX = 120_000;

/** Whether a budget is measured against how many pods its workloads should have, and not how many there are. */
export function needsScale({ spec }: PodDisruptionBudget): boolean {
  return spec.maxUnavailable !== undefined || typeof spec.minAvailable === "string";
}

/** `pods` are those that it selects. `scale` is needed where `needsScale` says so. */
export function statusOf(
  budget: PodDisruptionBudget,
  pods: readonly Pod[],
  scale: number,
  nowMs: number,
): PodDisruptionBudgetStatus {
  const { minAvailable, maxUnavailable } = budget.spec;
  const expectedPods = needsScale(budget) ? scale : minAvailable === undefined ? 0 : pods.length;
  const desiredHealthy =
    maxUnavailable === undefined
      ? amountOf(minAvailable ?? 0, expectedPods, Math.ceil)
      : Math.max(expectedPods - amountOf(maxUnavailable, expectedPods, Math.ceil), 0);

  // The API server notes each eviction here, and the pod counts as gone until our cache shows that it is.
  const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  const disrupted = new Map<string, string>();
  for (const {
    metadata: { name },
  } of staying) {
    const grantedAt = getOwn(budget.status.disruptedPods, name);
    if (grantedAt && Date.parse(grantedAt) + EVICTION_MS_MAX > nowMs) disrupted.set(name, grantedAt);
  }
  const currentHealthy = staying.filter((pod) => isPodReady(pod) && !disrupted.has(pod.metadata.name)).length;
  const disruptionsAllowed = expectedPods > 0 ? Math.max(currentHealthy - desiredHealthy, 0) : 0;
  return {
    observedGeneration: budget.metadata.generation,
    disruptedPods: disrupted.size > 0 ? Object.fromEntries(disrupted) : undefined,
    disruptionsAllowed,
    currentHealthy,
    desiredHealthy,
    expectedPods,
    conditions: conditionsOf(
      budget,
      disruptionsAllowed > 0 ? "SufficientPods" : "InsufficientPods",
      "",
      nowMs,
    ),
  };
}

/** A budget that can't be worked out allows nothing. */
export function failedStatus(
  budget: PodDisruptionBudget,
  message: string,
  nowMs: number,
): PodDisruptionBudgetStatus {
  return {
    ...budget.status,
    disruptionsAllowed: 0,
    conditions: conditionsOf(budget, "SyncFailed", message, nowMs),
  };
}

/** When time alone will next change the status. */
export function nextTimeoutMs({ disruptedPods = {} }: PodDisruptionBudgetStatus): number {
  return Math.min(...Object.values(disruptedPods).map(Date.parse)) + EVICTION_MS_MAX;
}

function conditionsOf(
  { metadata, status }: PodDisruptionBudget,
  reason: string,
  message: string,
  nowMs: number,
) {
  const now = timestamp(nowMs);
  const verdict = { status: reason === "SufficientPods" ? "True" : "False", reason, message };
  const condition = {
    type: "DisruptionAllowed",
    ...verdict,
    observedGeneration: metadata.generation,
    lastTransitionTime: now,
  };
  return withCondition(status.conditions, condition, now);
}
