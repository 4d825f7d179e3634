import { getOwn, type MetricSpec } from "@reddwarf/core";

/** Each type of metric, with the field that describes it. */
export const METRIC_SOURCES = {
  ContainerResource: "containerResource",
  External: "external",
  Object: "object",
  Pods: "pods",
  Resource: "resource",
} as const;

export type SourceName = Exclude<keyof MetricSpec, "type">;

export function sourceNameOf({ type }: { type: string }): SourceName | undefined {
  return getOwn(METRIC_SOURCES, type);
}
