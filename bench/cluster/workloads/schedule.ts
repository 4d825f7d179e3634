import { resourcePath } from "@reddwarf/client";
import { Pods } from "@reddwarf/core";
import { type Bench, BOUND, type Workload } from "../bench";
import { pod, podSpec } from "../objects";
import { elapsedMs, percentile, perSecond, repeat } from "../timing";

const LISTS = 5;

/** Binds identical pods, and then lists them. */
export const schedule: Workload = async (bench) => {
  const { figures, options } = bench;
  await bench.nodes();
  const namespace = await bench.namespace();
  const spec = podSpec(bench.run);
  figures.podsBoundPerS = await podsPerSecond(
    bench,
    { namespace, count: options.pods, goal: BOUND },
    (name) => pod(name, spec),
  );

  const took = [];
  while (took.length < LISTS)
    took.push(await elapsedMs(() => bench.driver.send("GET", resourcePath(Pods, { namespace }))));
  figures.listPodsMs = percentile(took, 50);
};

/** From the first create until a watch has seen all reach the goal, which is a field selector. */
export async function podsPerSecond(
  bench: Bench,
  { namespace, count, goal }: { namespace: string; count: number; goal: string },
  podOf: (name: string, index: number) => object,
): Promise<number> {
  const arrivals = await bench.arrivals(Pods, { namespace, fieldSelector: goal });
  return perSecond(count, async () => {
    await repeat(count, (index) => bench.create(Pods, namespace, podOf(`pod-${index}`, index)));
    await arrivals.reach(count);
  });
}
