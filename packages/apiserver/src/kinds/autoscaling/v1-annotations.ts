// The older shapes that metrics and behavior have in the annotations of autoscaling/v1.
import {
  type HorizontalPodAutoscalerBehavior,
  type HPAScalingRules,
  isJsonObject,
  type Json,
  type JsonObject,
  type MetricSpec,
  type MetricStatus,
} from "@reddwarf/core";
import { type SourceName, sourceNameOf } from "./metrics";

export const PREFIX = "autoscaling.alpha.kubernetes.io/";
export const CARRIED = ["metrics", "behavior", "current-metrics", "conditions"] as const;
export type Carried = (typeof CARRIED)[number];

export function withoutCarried(annotations: Record<string, string> | undefined): Record<string, string> {
  const kept = { ...annotations };
  for (const key of CARRIED) delete kept[PREFIX + key];
  return kept;
}

type Side = "target" | "current";

/** For each source, its older fields and the path that each has today. A `*` stands for the side. */
const FIELDS: Readonly<Record<SourceName, Readonly<Record<string, string>>>> = {
  object: {
    target: "describedObject",
    metricName: "metric.name",
    "*Value": "*.value",
    selector: "metric.selector",
    averageValue: "*.averageValue",
  },
  pods: { metricName: "metric.name", "*AverageValue": "*.averageValue", selector: "metric.selector" },
  resource: {
    name: "name",
    "*AverageUtilization": "*.averageUtilization",
    "*AverageValue": "*.averageValue",
  },
  containerResource: {
    name: "name",
    "*AverageUtilization": "*.averageUtilization",
    "*AverageValue": "*.averageValue",
    container: "container",
  },
  external: {
    metricName: "metric.name",
    metricSelector: "metric.selector",
    "*Value": "*.value",
    "*AverageValue": "*.averageValue",
  },
};

function fieldsOf(name: SourceName, side: Side): [older: string, outer: string, inner?: string][] {
  return Object.entries(FIELDS[name]).map(([older, path]) => {
    const [outer = "", inner] = path.replace("*", side).split(".");
    return [older.replace("*", side), outer, inner];
  });
}

const objectOf = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});

export function metricToV1(metric: MetricSpec | MetricStatus, side: Side): object {
  const name = sourceNameOf(metric);
  if (!name) return { type: metric.type };
  const source = objectOf(metric[name]);
  // The older shape cannot leave these out.
  const zero =
    side === "target"
      ? name === "object" && "targetValue"
      : name === "object" || name === "external"
        ? "currentValue"
        : "currentAverageValue";
  const fields = fieldsOf(name, side).map(([older, outer, inner]) => [
    older,
    (inner ? objectOf(source[outer])[inner] : source[outer]) ?? (older === zero ? "0" : undefined),
  ]);
  return { type: metric.type, [name]: Object.fromEntries(fields) as object };
}

export function metricFromV1(value: Json, side: Side): object {
  const metric = objectOf(value);
  const name = typeof metric.type === "string" ? sourceNameOf({ type: metric.type }) : undefined;
  if (!name || !metric[name]) return { type: metric.type };
  const given = objectOf(metric[name]);
  const source: JsonObject = {};
  for (const [older, outer, inner] of fieldsOf(name, side)) {
    source[outer] = inner ? { ...objectOf(source[outer]), [inner]: given[older] } : given[older];
  }
  if (side === "target") {
    const target = objectOf(source.target);
    target.type = target.averageUtilization ? "Utilization" : target.averageValue ? "AverageValue" : "Value";
    if (target.type === "AverageValue" && target.value === "0") target.value = undefined;
  }
  // Beside a utilization, a value of zero only stands in for none.
  if (
    isJsonObject(source.current) &&
    source.current.averageUtilization &&
    source.current.averageValue === "0"
  )
    source.current.averageValue = undefined;
  return { type: metric.type, [name]: source };
}

export function behaviorToV1({ scaleUp, scaleDown }: HorizontalPodAutoscalerBehavior): object {
  const rulesOf = (rules: HPAScalingRules = {}) => ({
    StabilizationWindowSeconds: rules.stabilizationWindowSeconds ?? null,
    SelectPolicy: rules.selectPolicy,
    Policies: rules.policies?.map(({ type, value, periodSeconds }) => ({
      Type: type,
      Value: value,
      PeriodSeconds: periodSeconds,
    })),
    Tolerance: null,
  });
  return { ScaleUp: rulesOf(scaleUp), ScaleDown: rulesOf(scaleDown) };
}

/** Its keys start with a capital, down to a policy's, which lie four levels deep. */
export function behaviorFromV1(value: Json | undefined, depth = 4): Json | undefined {
  if (depth === 0) return value;
  if (Array.isArray(value)) return value.map((item) => behaviorFromV1(item, depth - 1) ?? null);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [
      key.charAt(0).toLowerCase() + key.slice(1),
      behaviorFromV1(inner, depth - 1),
    ]),
  );
}
