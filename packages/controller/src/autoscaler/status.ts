import {
  type HorizontalPodAutoscaler,
  type HorizontalPodAutoscalerStatus,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import type { Finding } from "./plan";

/** What a pass came to. What it didn't get as far as keeps its last value. */
export interface Result extends Partial<Omit<HorizontalPodAutoscalerStatus, "conditions">> {
  readonly findings: readonly Finding[];
}

export function statusOf(
  { metadata, status }: HorizontalPodAutoscaler,
  { findings, ...figures }: Result,
  nowMs: number,
): HorizontalPodAutoscalerStatus {
  let { conditions } = status;
  for (const { isFault, ...condition } of new Map(findings.map((each) => [each.type, each])).values())
    conditions = withCondition(conditions, condition, timestamp(nowMs));
  const next = { ...status, ...figures, conditions, observedGeneration: metadata.generation };
  return { ...next, currentReplicas: next.currentReplicas || undefined };
}
