import type { HorizontalPodAutoscalerSpec, MetricSpec, MetricStatus } from "@reddwarf/core";
import { type History, reachOf, stabilized } from "./behavior";
import { measure, MetricError, type Workload } from "./usage";

/** A condition. Of several of one type the last holds, and each that is a fault is also a warning Event. */
export interface Finding {
  readonly type: "AbleToScale" | "ScalingActive" | "ScalingLimited";
  readonly status: "True" | "False";
  readonly reason: string;
  readonly message: string;
  readonly isFault?: boolean;
}

export interface Plan {
  readonly replicas: number;
  /** What a change of size is owed to. */
  readonly cause?: string;
  /** What the metrics alone call for. */
  readonly recommended?: number;
  readonly currentMetrics?: MetricStatus[];
  readonly findings: readonly Finding[];
}

type Reading = { status: MetricStatus } & ({ replicas: number; title: string } | { fault: Finding });

export function finding(type: Finding["type"], isSo: boolean, reason: string, message: string): Finding {
  return { type, status: isSo ? "True" : "False", reason, message };
}

export function fault(type: Finding["type"], reason: string, message: string): Finding {
  return { ...finding(type, false, reason, message), isFault: true };
}

/** For a size that settles the matter without any metric. */
export function planBySize(
  { minReplicas = 1, maxReplicas }: HorizontalPodAutoscalerSpec,
  current: number,
): Plan | undefined {
  if (current === 0) {
    const message = "the target was scaled to zero, which switches autoscaling off";
    return { replicas: 0, findings: [finding("ScalingActive", false, "ScalingDisabled", message)] };
  }
  if (current > maxReplicas)
    return { replicas: maxReplicas, cause: "it was above maxReplicas", findings: [] };
  if (current < minReplicas)
    return { replicas: minReplicas, cause: "it was below minReplicas", findings: [] };
  return undefined;
}

/** The metric that calls for the most replicas decides. */
export function plan(
  spec: HorizontalPodAutoscalerSpec,
  workload: Workload,
  history: History,
  nowMs: number,
): Plan {
  const current = workload.replicas;
  const readings = (spec.metrics ?? []).map((metric) => read(metric, workload, nowMs));
  const currentMetrics = readings.map(({ status }) => status);
  const faults = readings.flatMap((reading) => ("fault" in reading ? [reading.fault] : []));
  const [highest] = readings
    .filter((reading) => "replicas" in reading)
    .sort((a, b) => b.replicas - a.replicas);
  // The metric that can't be read might be the one that needs the replicas.
  if (!highest || (faults.length > 0 && highest.replicas < current))
    return { replicas: current, currentMetrics, findings: faults };

  const recommended = highest.replicas;
  const steady = stabilized(spec, { current, recommended }, history, nowMs);
  const { replicas, limit } = limited(spec, steady, reachOf(spec, current, history, nowMs));
  const active = finding("ScalingActive", true, "ValidMetricFound", `the size follows ${highest.title}`);
  return {
    replicas,
    cause:
      replicas > current ? `${highest.title} is above its target` : "all metrics are below their targets",
    recommended,
    currentMetrics,
    findings: [...faults, active, stabilityOf(recommended, steady), limit],
  };
}

function read({ type, resource, containerResource }: MetricSpec, workload: Workload, nowMs: number): Reading {
  const failed = (message: string) => ({
    status: { type: "" },
    fault: fault("ScalingActive", `FailedGet${type}Metric`, message),
  });
  const source = resource ?? containerResource;
  if (!source)
    return failed(`metrics of type ${type} are not supported, only Resource and ContainerResource`);
  try {
    const { replicas, current } = measure(source, workload, nowMs);
    const { name } = source;
    if (!containerResource) return { replicas, title: name, status: { type, resource: { name, current } } };
    const { container } = containerResource;
    const status = { type, containerResource: { name, container, current } };
    return { replicas, title: `${name} of the container ${container}`, status };
  } catch (error) {
    if (error instanceof MetricError) return failed(error.message);
    throw error;
  }
}

function stabilityOf(recommended: number, steady: number): Finding {
  const able = (reason: string, message: string) => finding("AbleToScale", true, reason, message);
  if (steady > recommended)
    return able("ScaleDownStabilized", "more replicas were called for a short while ago");
  if (steady < recommended)
    return able("ScaleUpStabilized", "fewer replicas were called for a short while ago");
  return able("ReadyForNewScale", "no earlier recommendation holds it back");
}

function limited(
  { minReplicas = 1, maxReplicas }: HorizontalPodAutoscalerSpec,
  wanted: number,
  { lowest, highest }: { lowest: number; highest: number },
): { replicas: number; limit: Finding } {
  const at = (replicas: number, reason: string, message: string) => ({
    replicas,
    limit: finding("ScalingLimited", replicas !== wanted, reason, message),
  });
  if (wanted > highest && highest < maxReplicas)
    return at(highest, "ScaleUpLimit", "it may not grow any faster");
  if (wanted > maxReplicas) return at(maxReplicas, "TooManyReplicas", "more than maxReplicas are called for");
  if (wanted < lowest && lowest > minReplicas)
    return at(lowest, "ScaleDownLimit", "it may not shrink any faster");
  if (wanted < minReplicas) return at(minReplicas, "TooFewReplicas", "fewer than minReplicas are called for");
  return at(wanted, "DesiredWithinRange", "no limit holds it back");
}
