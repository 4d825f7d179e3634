// autoscaling/v1 knows one metric, CPU utilization. All else rides in annotations, so that a client of that
// version can read an autoscaler and write it back without loss.
import {
  type AutoscalingV1HorizontalPodAutoscaler as AutoscalerV1,
  AutoscalingV1HorizontalPodAutoscalers,
  type HorizontalPodAutoscaler,
  HorizontalPodAutoscalers,
  type Json,
  type MetricSpec,
  type MetricStatus,
} from "@reddwarf/core";
import { NormalizeError } from "../../schema/normalize";
import { convert } from "../convert";
import type { Kind } from "../kind";
import { autoscalerKind, cpuMetric } from "./horizontal-pod-autoscaler";
import {
  behaviorFromV1,
  behaviorToV1,
  CARRIED,
  type Carried,
  metricFromV1,
  metricToV1,
  PREFIX,
  withoutCarried,
} from "./v1-annotations";

export const autoscalerV1Kind: Kind<AutoscalerV1> = {
  resource: AutoscalingV1HorizontalPodAutoscalers,
  shortNames: autoscalerKind.shortNames,
  categories: autoscalerKind.categories,
  viewOf: {
    stored: autoscalerKind,
    fromStored: (stored) => toV1(stored as HorizontalPodAutoscaler),
    toStored: toV2,
  },

  setDefaults(autoscaler) {
    Object.assign(autoscaler, toV1(toV2(autoscaler)));
  },
  prepareCreate: (autoscaler) => keepCarriedStatus(autoscaler, undefined),
  prepareUpdate: keepCarriedStatus,
  validate: (autoscaler, root) => autoscalerKind.validate?.(toV2(autoscaler), root),
  warnings: (autoscaler) => autoscalerKind.warnings?.(toV2(autoscaler)) ?? [],

  status: {
    prepare(autoscaler, old) {
      Object.assign(autoscaler, toV1({ ...toV2(autoscaler), spec: toV2(old).spec }));
    },
    validate: (autoscaler, old, root) => autoscalerKind.status?.validate?.(toV2(autoscaler), toV2(old), root),
  },
  columns: autoscalerKind.columns.map((column) => ({
    ...column,
    cell: (autoscaler, nowMs) => column.cell(toV2(autoscaler), nowMs),
  })),
};

function keepCarriedStatus(autoscaler: AutoscalerV1, old: AutoscalerV1 | undefined): void {
  Object.assign(
    autoscaler,
    toV1({ ...toV2(autoscaler), status: old ? toV2(old).status : { desiredReplicas: 0 } }),
  );
}

const cpuTargetOf = ({ resource }: MetricSpec) =>
  resource?.name === "cpu" ? resource.target.averageUtilization : undefined;
const cpuUseOf = ({ resource }: MetricStatus) =>
  resource?.name === "cpu" ? resource.current.averageUtilization : undefined;
const isSet = (value: unknown) => value !== undefined;

function toV1({ metadata, spec, status }: HorizontalPodAutoscaler): AutoscalerV1 {
  const { metrics = [], behavior } = spec;
  const currentMetrics = status.currentMetrics ?? [];
  const carried: Record<Carried, object | undefined> = {
    metrics: metrics
      .filter((metric) => !isSet(cpuTargetOf(metric)))
      .map((metric) => metricToV1(metric, "target")),
    behavior: behavior && behaviorToV1(behavior),
    "current-metrics": currentMetrics.map((metric) => metricToV1(metric, "current")),
    conditions: status.conditions,
  };
  const annotations = withoutCarried(metadata.annotations);
  for (const key of CARRIED) {
    if (Object.keys(carried[key] ?? {}).length > 0) annotations[PREFIX + key] = JSON.stringify(carried[key]);
  }
  return convert(AutoscalingV1HorizontalPodAutoscalers, {
    metadata: { ...metadata, annotations },
    spec: { ...spec, targetCPUUtilizationPercentage: metrics.map(cpuTargetOf).find(isSet) },
    status: { ...status, currentCPUUtilizationPercentage: currentMetrics.map(cpuUseOf).findLast(isSet) },
  });
}

function toV2({ metadata, spec, status }: AutoscalerV1): HorizontalPodAutoscaler {
  const carried = (key: Carried, place: (value: Json) => object) =>
    readCarried(metadata.annotations?.[PREFIX + key], place);
  const listOf = (value: Json, side: "target" | "current") =>
    Array.isArray(value) ? value.map((item) => metricFromV1(item, side)) : [];
  const { targetCPUUtilizationPercentage: target } = spec;
  const { currentCPUUtilizationPercentage: averageUtilization } = status;
  const metrics =
    carried("metrics", (value) => ({ spec: { metrics: listOf(value, "target") } }))?.spec.metrics ?? [];
  const currentMetrics = carried("current-metrics", (value) => ({
    status: { currentMetrics: listOf(value, "current") },
  }))?.status.currentMetrics;
  const cpuUse = isSet(averageUtilization)
    ? [{ type: "Resource", resource: { name: "cpu", current: { averageUtilization } } }]
    : undefined;

  const autoscaler = convert(HorizontalPodAutoscalers, {
    metadata: { ...metadata, annotations: withoutCarried(metadata.annotations) },
    spec: {
      ...spec,
      metrics: target === undefined ? metrics : [...metrics, cpuMetric(target)],
      behavior: carried("behavior", (value) => ({ spec: { behavior: behaviorFromV1(value) } }))?.spec
        .behavior,
    },
    status: {
      ...status,
      currentMetrics: currentMetrics?.length ? currentMetrics : cpuUse,
      conditions: carried("conditions", (conditions) => ({ status: { conditions } }))?.status.conditions,
    },
  });
  autoscalerKind.setDefaults?.(autoscaler);
  return autoscaler;
}

/** Checks an annotation by putting it in its place in an empty autoscaler. One that makes no sense is ignored. */
function readCarried(
  text: string | undefined,
  place: (value: Json) => object,
): HorizontalPodAutoscaler | undefined {
  try {
    return text === undefined
      ? undefined
      : convert(HorizontalPodAutoscalers, place(JSON.parse(text) as Json));
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof NormalizeError) return undefined;
    throw error;
  }
}
