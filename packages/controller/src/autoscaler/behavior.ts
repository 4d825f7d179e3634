// How much of a recommendation is followed, and when.
import { type HorizontalPodAutoscalerSpec, type HPAScalingRules, sum } from "@reddwarf/core";

interface Entry {
  readonly atMs: number;
  readonly replicas: number;
}

export interface History {
  readonly recommendations: readonly Entry[];
  /** The replicas that were added, or if negative, removed. */
  readonly changes: readonly Entry[];
}

const DOWN_WINDOW_SECONDS = 300;
/** The longest that the API allows for a policy's period. */
const PERIOD_SECONDS_MAX = 1800;
/** Without a `behavior`, a step up doubles the replicas, or goes to so many. */
const FIRST_STEP_REPLICAS = 4;

/** The present size counts as recommended, so that a new autoscaler or controller sheds nothing at once. */
export function firstHistory(replicas: number, nowMs: number): History {
  return { recommendations: [{ atMs: nowMs, replicas }], changes: [] };
}

export function withRecommendation(
  history: History,
  spec: HorizontalPodAutoscalerSpec,
  entry: Entry,
): History {
  const kept = within(history.recommendations, Math.max(...windowsOf(spec)), entry.atMs);
  return { ...history, recommendations: [...kept, entry] };
}

export function withChange(history: History, entry: Entry): History {
  return { ...history, changes: [...within(history.changes, PERIOD_SECONDS_MAX, entry.atMs), entry] };
}

/** Goes only as far as every recommendation within the window agrees. */
export function stabilized(
  spec: HorizontalPodAutoscalerSpec,
  { current, recommended }: { current: number; recommended: number },
  { recommendations }: History,
  nowMs: number,
): number {
  const recent = (seconds: number) => within(recommendations, seconds, nowMs).map(({ replicas }) => replicas);
  const [up, down] = windowsOf(spec);
  const highest = Math.max(recommended, ...recent(down));
  if (!spec.behavior) return highest;
  return Math.min(Math.max(current, Math.min(recommended, ...recent(up))), highest);
}

/** The sizes that the policies allow for now. */
export function reachOf(
  { behavior }: HorizontalPodAutoscalerSpec,
  current: number,
  history: History,
  nowMs: number,
): { lowest: number; highest: number } {
  if (!behavior) return { lowest: 0, highest: Math.max(2 * current, FIRST_STEP_REPLICAS) };
  const stepOf = ({ selectPolicy, policies = [] }: HPAScalingRules = {}, direction: 1 | -1) => {
    if (selectPolicy === "Disabled") return 0;
    const steps = policies.map(({ type, value, periodSeconds }) => {
      const before = current - sum(within(history.changes, periodSeconds, nowMs), ({ replicas }) => replicas);
      const allowed = type === "Pods" ? value : Math.ceil((before * value) / 100);
      return allowed - direction * (current - before);
    });
    return Math.max(selectPolicy === "Min" ? Math.min(...steps) : Math.max(...steps), 0);
  };
  return { lowest: current - stepOf(behavior.scaleDown, -1), highest: current + stepOf(behavior.scaleUp, 1) };
}

function windowsOf({ behavior }: HorizontalPodAutoscalerSpec): [upSeconds: number, downSeconds: number] {
  return [
    behavior?.scaleUp?.stabilizationWindowSeconds ?? 0,
    behavior?.scaleDown?.stabilizationWindowSeconds ?? DOWN_WINDOW_SECONDS,
  ];
}

function within(entries: readonly Entry[], seconds: number, nowMs: number): Entry[] {
  return entries.filter(({ atMs }) => atMs > nowMs - seconds * 1000);
}
