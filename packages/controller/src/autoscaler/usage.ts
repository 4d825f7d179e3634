// How many replicas one metric calls for.
import {
  findCondition,
  getOwn,
  isSidecar,
  type MetricTarget,
  type MetricValueStatus,
  parseDurationMs,
  type Pod,
  Quantity,
  sum,
} from "@reddwarf/core";

/** An item of metrics.k8s.io. */
export interface PodMetrics {
  readonly metadata: { readonly name: string };
  readonly timestamp: string;
  readonly window: string;
  readonly containers: readonly { readonly name: string; readonly usage: Record<string, string> }[];
}

export interface Workload {
  readonly replicas: number;
  readonly pods: readonly Pod[];
  /** By the pod's name. */
  readonly metrics: ReadonlyMap<string, PodMetrics>;
}

export interface Source {
  readonly name: string;
  readonly target: MetricTarget;
  readonly container?: string;
}

/** A metric can't be read. The message says why. */
export class MetricError extends Error {}

/** In thousandths. */
interface Sample {
  readonly used: number;
  readonly requested: number;
}

/** Within so much of the target, nothing changes. */
const TOLERANCE = 0.1;
/** For so long after its start, a pod's CPU may be that of starting up. */
const WARM_UP_MS = 300_000;
/** A pod that has been unready since this soon after its start was never ready. */
const FIRST_READINESS_MS = 30_000;

export function measure(
  source: Source,
  { replicas, pods, metrics }: Workload,
  nowMs: number,
): { replicas: number; current: MetricValueStatus } {
  const { averageValue, averageUtilization = 100 } = source.target;
  const targetMillis = averageValue === undefined ? undefined : millisOf(averageValue);
  const measured: Sample[] = [];
  const unready: Sample[] = [];
  const missing: Sample[] = [];
  for (const pod of pods) {
    if (pod.metadata.deletionTimestamp || pod.status.phase === "Failed") continue;
    const requested = targetMillis ?? requestOf(pod, source);
    const figures = metrics.get(pod.metadata.name);
    const used = figures && usageOf(figures, source);
    if (pod.status.phase === "Pending") unready.push({ used: 0, requested });
    else if (!figures || used === undefined) missing.push({ used: 0, requested });
    else if (source.name === "cpu" && isWarmingUp(pod, figures, nowMs)) unready.push({ used: 0, requested });
    else measured.push({ used, requested });
  }
  if (measured.length === 0) throw new MetricError(`no ready pod has figures for ${source.name}`);
  if (sum(measured, ({ requested }) => requested) === 0)
    throw new MetricError(`the pods request no ${source.name}`);

  const ratioOf = (samples: readonly Sample[]) =>
    targetMillis ? averageOf(samples) / targetMillis : percentOf(samples) / averageUtilization;
  const ratio = ratioOf(measured);
  // The pods without usable figures are taken to speak against the change.
  const busy = ({ requested }: Sample) => ({
    requested,
    used: requested * Math.max(averageUtilization / 100, 1),
  });
  const assumed = ratio > 1 ? [...missing, ...unready] : ratio < 1 ? missing.map(busy) : [];
  const all = [...measured, ...assumed];
  const cautious = ratioOf(all);
  const wanted = Math.ceil(withoutNoise(cautious * all.length));
  const isClose = withoutNoise(Math.abs(cautious - 1)) <= TOLERANCE;
  const isDoubtful =
    assumed.length > 0 && (ratio > 1 ? cautious < 1 || wanted < replicas : cautious > 1 || wanted > replicas);
  return {
    replicas: isClose || isDoubtful ? replicas : wanted,
    current: {
      averageValue: Quantity.ofMillis(averageOf(measured)).toString(),
      averageUtilization: targetMillis ? undefined : percentOf(measured),
    },
  };
}

const millisOf = (quantity: string) => Number(Quantity.parse(quantity).millis);
const totalOf = (samples: readonly Sample[]) => sum(samples, ({ used }) => used);
const averageOf = (samples: readonly Sample[]) => Math.floor(totalOf(samples) / samples.length);
const percentOf = (samples: readonly Sample[]) =>
  Math.floor((100 * totalOf(samples)) / sum(samples, ({ requested }) => requested));
/** Or 1.1 times 50 would be rounded up to 56. */
const withoutNoise = (value: number) => Number(value.toFixed(9));

function requestOf({ metadata, spec }: Pod, { name, container }: Source): number {
  const ofPod = container ? undefined : getOwn(spec.resources?.requests, name);
  if (ofPod) return millisOf(ofPod);
  const running = [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)];
  return sum(named(running, container), (each) => {
    const request = getOwn(each.resources?.requests, name);
    if (request) return millisOf(request);
    throw new MetricError(`the container ${each.name} of pod ${metadata.name} has no request for ${name}`);
  });
}

function usageOf({ containers }: PodMetrics, { name, container }: Source): number | undefined {
  const figures = named(containers, container).map(({ usage }) => getOwn(usage, name));
  return figures.length > 0 && figures.every((each) => each !== undefined)
    ? sum(figures, millisOf)
    : undefined;
}

function named<T extends { name: string }>(containers: readonly T[], name: string | undefined): T[] {
  return containers.filter((each) => each.name === (name ?? each.name));
}

function isWarmingUp({ status }: Pod, { timestamp, window }: PodMetrics, nowMs: number): boolean {
  const ready = findCondition(status.conditions, "Ready");
  if (!ready || !status.startTime) return true;
  const [startedMs, changedMs] = [Date.parse(status.startTime), Date.parse(ready.lastTransitionTime ?? "")];
  if (nowMs >= startedMs + WARM_UP_MS)
    return ready.status === "False" && changedMs < startedMs + FIRST_READINESS_MS;
  return ready.status === "False" || Date.parse(timestamp) - (parseDurationMs(window) ?? 0) < changedMs;
}
