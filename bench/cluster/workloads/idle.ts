import { setTimeout } from "node:timers/promises";
import { Nodes, Pods, sum } from "@reddwarf/core";
import { type Bench, RUNNING, type Workload } from "../bench";
import { withFleet } from "../fleet";
import { pod, RUN_KEY } from "../objects";
import { bytesWritten, cpuMs, nameOf, residentMiB } from "../processes";
import { elapsedMs, repeat } from "../timing";

const PODS = 10;
const HOUR_MS = 3_600_000;
/** For what follows a start, such as Events and the first collections of garbage. */
const SETTLING_MS_MAX = 60_000;

/** What the processes use while ten pods sleep on the cluster's node, or on a simulated one if it has none. */
export const idle: Workload = async (bench) => {
  if (bench.options.pids.length === 0) throw new Error("idle needs --pids");
  const { items: nodes } = await bench.client.list(Nodes, { metadataOnly: true });
  if (nodes.length > 1)
    throw new Error(`idle is for a cluster of one node, and this one has ${nodes.length}`);
  await (nodes.length === 0 ? withFleet(bench, 1, () => observe(bench)) : observe(bench));
};

async function observe(bench: Bench): Promise<void> {
  const { pids, seconds, image } = bench.options;
  const wait = (delayMs: number) => setTimeout(delayMs, undefined, { signal: bench.stopping.signal });
  const namespace = await bench.namespace();
  const running = await bench.arrivals(Pods, { namespace, fieldSelector: RUNNING });
  const spec = {
    tolerations: [{ key: RUN_KEY, operator: "Exists" as const }],
    containers: [{ name: "main", image, command: ["sleep", "1000000"] }],
  };
  await repeat(PODS, (index) => bench.create(Pods, namespace, pod(`pod-${index}`, spec)));
  await running.reach(PODS);
  await bench.hangUp();
  await wait(Math.min(1000 * seconds, SETTLING_MS_MAX));

  const before = pids.map((pid) => ({ pid, cpuMs: cpuMs(pid), bytes: bytesWritten(pid) }));
  const tookMs = await elapsedMs(() => wait(1000 * seconds));
  const usageOf = (processes: typeof before) => ({
    idleCpuPercent: (100 * sum(processes, (each) => cpuMs(each.pid) - each.cpuMs)) / tookMs,
    idleWrittenMiBPerH:
      (sum(processes, (each) => bytesWritten(each.pid) - each.bytes) / 2 ** 20 / tookMs) * HOUR_MS,
    memoryMiB: residentMiB(processes.map(({ pid }) => pid)),
  });
  Object.assign(bench.figures, usageOf(before));
  bench.figures.columns = Object.fromEntries(before.map((each) => [nameOf(each.pid), usageOf([each])]));
}
