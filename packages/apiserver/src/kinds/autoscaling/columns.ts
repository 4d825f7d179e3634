import type { HorizontalPodAutoscaler, MetricSpec, MetricStatus } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../columns";
import type { Column } from "../kind";
import { sourceNameOf } from "./metrics";

const TARGETS_SHOWN = 2;

export const AUTOSCALER_COLUMNS: readonly Column<HorizontalPodAutoscaler>[] = [
  nameColumn,
  {
    name: "Reference",
    description: "What it scales.",
    cell: ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}`,
  },
  { name: "Targets", description: "Each metric's value and its target.", cell: targetsCell },
  { name: "MinPods", description: "The fewest replicas.", cell: ({ spec }) => String(spec.minReplicas) },
  { name: "MaxPods", description: "The most replicas.", cell: ({ spec }) => spec.maxReplicas },
  {
    name: "Replicas",
    description: "The replicas that there are.",
    cell: ({ status }) => status.currentReplicas ?? 0,
  },
  ageColumn,
];

function targetsCell({ spec: { metrics = [] }, status }: HorizontalPodAutoscaler): string {
  const shown = metrics
    .slice(0, TARGETS_SHOWN)
    .map((metric, index) => describe(metric, status.currentMetrics?.[index]));
  const more = metrics.length - TARGETS_SHOWN;
  return shown.join(", ") + (more > 0 ? ` + ${more} more...` : "");
}

function describe(metric: MetricSpec, status: MetricStatus | undefined): string {
  const name = sourceNameOf(metric);
  const source = name && metric[name];
  if (!source) return "<unknown type>";
  const { target } = source;
  const current = status?.[name]?.current;
  const pair = (key: keyof NonNullable<typeof current>, unit = "") => {
    const show = (value: string | number | undefined, unset: string) =>
      value === undefined ? unset : `${value}${unit}`;
    return `${show(current?.[key], "<unknown>")}/${show(target[key], "<auto>")}`;
  };
  if ("name" in source)
    return `${source.name}: ${target.averageValue ? pair("averageValue") : pair("averageUtilization", "%")}`;
  if (name === "pods") return pair("averageValue");
  return target.averageValue ? `${pair("averageValue")} (avg)` : pair("value");
}
