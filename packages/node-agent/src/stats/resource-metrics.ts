import type { ResourceStats, StatsSummary } from "@reddwarf/core";

type Labelled = readonly [labels: string, stats: ResourceStats];

/** Prometheus' text format with a time on each sample, which metrics-server needs and prom-client can't write. */
export function resourceMetrics({ node, pods }: StatsSummary): string {
  // Names in Kubernetes hold nothing that needs escaping.
  const labelled = pods.map(
    (pod) => [`namespace="${pod.podRef.namespace}",pod="${pod.podRef.name}"`, pod] as const,
  );
  const containers = labelled.flatMap(([labels, pod]) =>
    pod.containers.map((container) => [`container="${container.name}",${labels}`, container] as const),
  );
  return [
    ...usageLines("node", [["", node]]),
    ...usageLines("pod", labelled),
    ...usageLines("container", containers),
    "# TYPE container_start_time_seconds gauge",
    ...containers.map(
      ([labels, { startTime }]) => `container_start_time_seconds{${labels}} ${Date.parse(startTime) / 1000}`,
    ),
    "",
  ].join("\n");
}

function usageLines(scope: string, all: readonly Labelled[]): string[] {
  const [cpuName, memoryName] = [`${scope}_cpu_usage_seconds_total`, `${scope}_memory_working_set_bytes`];
  const sample = (name: string, labels: string, value: number, time: string) =>
    `${name}${labels && `{${labels}}`} ${value} ${Date.parse(time)}`;
  return [
    `# TYPE ${cpuName} counter`,
    ...all.flatMap(([labels, { cpu }]) =>
      cpu ? sample(cpuName, labels, cpu.usageCoreNanoSeconds / 1e9, cpu.time) : [],
    ),
    `# TYPE ${memoryName} gauge`,
    ...all.flatMap(([labels, { memory }]) =>
      memory ? sample(memoryName, labels, memory.workingSetBytes, memory.time) : [],
    ),
  ];
}
