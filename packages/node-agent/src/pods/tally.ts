import type { Metrics } from "@reddwarf/daemon";

const PULL_SECONDS = [1, 5, 15, 60, 300];
const PROBES = ["startup", "liveness", "readiness"];

/** What the agent counts of its pods' lives. */
export interface PodTally {
  readonly restarted: () => void;
  readonly probeFailed: (probe: string) => void;
  readonly pulled: (result: "succeeded" | "failed", seconds: number) => void;
}

export function podTally(metrics: Metrics): PodTally {
  const failuresOf = (probe: string) =>
    metrics.counter("reddwarf_agent_probe_failures_total", "Probes that failed.", { probe });
  const pullsThat = (result: string) =>
    metrics.histogram("reddwarf_agent_image_pull_duration_seconds", "Time that pulls took.", PULL_SECONDS, {
      result,
    });
  // An alert on a rise needs to see the zero before it.
  PROBES.forEach(failuresOf);
  ["succeeded", "failed"].forEach(pullsThat);
  return {
    restarted: metrics.counter("reddwarf_agent_container_restarts_total", "Containers started again."),
    probeFailed: (probe) => failuresOf(probe.toLowerCase())(),
    pulled: (result, seconds) => pullsThat(result)(seconds),
  };
}
