import { resourcePath } from "@reddwarf/client";
import { Pods } from "@reddwarf/core";
import type { Redis } from "ioredis";
import { type Bench, RUNNING, type Workload } from "../bench";
import { withFleet } from "../fleet";
import { pod, podSpec } from "../objects";
import { probeDuring } from "../probe";
import { residentMiB } from "../processes";
import { connectToRedis, rewriteLog } from "../redis";
import type { Figures } from "../report/figures";
import { elapsedMs, percentile } from "../timing";
import { podsPerSecond } from "./schedule";

const MEMORY_CHECK_MS = 250;

/** Grows a simulated fleet and its running pods in even steps, from a tenth to all. */
export const scale: Workload = async (bench) => {
  const { options, figures } = bench;
  if (options.pids.length === 0) throw new Error("scale needs --pids, to keep them under the memory cap");
  const redis = options.redis === undefined ? undefined : await connectToRedis(options.redis);
  const guard = setInterval(() => enforceCap(bench), MEMORY_CHECK_MS);
  const columns: Record<string, Figures> = (figures.columns = {});
  try {
    let podsBefore = 0;
    for (let step = 1; step <= options.steps; step++) {
      const share = step === options.steps ? 1 : 0.1 + (0.9 * (step - 1)) / (options.steps - 1);
      const [nodes = 0, pods = 0] = [options.nodes, options.pods].map((all) =>
        Math.max(Math.round(all * share), 1),
      );
      console.error(`  ${nodes} nodes, ${pods} pods`);
      const column = (columns[`step ${step}`] = { nodes, pods });
      await withFleet(bench, nodes, () => measureStep(bench, pods - podsBefore, redis, column));
      await bench.hangUp();
      podsBefore = pods;
    }
  } finally {
    clearInterval(guard);
    redis?.disconnect();
  }
};

async function measureStep(
  bench: Bench,
  count: number,
  redis: Redis | undefined,
  figures: Figures,
): Promise<void> {
  const namespace = await bench.namespace();
  const spec = podSpec(bench.run);
  figures.podMs =
    1000 / (await podsPerSecond(bench, { namespace, count, goal: RUNNING }, (name) => pod(name, spec)));
  figures.memoryMiB = residentMiB(bench.options.pids);

  const lists: number[] = [];
  const listing = await probeDuring(bench, async () => {
    lists.push(await elapsedMs(() => bench.driver.stream(resourcePath(Pods))));
  });
  figures.listPodsMs = percentile(lists, 50);
  figures.listingGetP99Ms = listing.getMs;
  figures.listingWriteP99Ms = listing.writeMs;
  if (!redis) return;

  const rewriting = await probeDuring(bench, () => rewriteLog(redis, bench.stopping.signal));
  figures.rewritingGetP99Ms = rewriting.getMs;
  figures.rewritingWriteP99Ms = rewriting.writeMs;
}

function enforceCap({ options: { pids, memoryCapMiB }, stopping }: Bench): void {
  try {
    const usedMiB = Math.round(residentMiB(pids));
    if (usedMiB > memoryCapMiB)
      throw new Error(`stopped: --pids take ${usedMiB} MiB, and --memory-cap is ${memoryCapMiB}`);
  } catch (error) {
    stopping.abort(error);
  }
}
