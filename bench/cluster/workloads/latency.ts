import { setTimeout } from "node:timers/promises";
import { Pods } from "@reddwarf/core";
import { BOUND, type Workload } from "../bench";
import { pod, podSpec } from "../objects";
import { elapsedMs, percentile } from "../timing";

const PODS_MAX = 100;
/** Lets what follows a binding, such as its Event, end before the next pod. */
const REST_MS = 10;

/** One pod at a time, from its create until a watch shows it bound. */
export const latency: Workload = async (bench) => {
  await bench.nodes();
  const namespace = await bench.namespace();
  const bound = await bench.arrivals(Pods, { namespace, fieldSelector: BOUND });
  const spec = podSpec(bench.run);
  const took = [];
  for (let count = 1; count <= Math.min(bench.options.pods, PODS_MAX); count++) {
    took.push(
      await elapsedMs(() =>
        bench.create(Pods, namespace, pod(`pod-${count}`, spec)).then(() => bound.reach(count)),
      ),
    );
    await setTimeout(REST_MS);
  }
  bench.figures.bindP50Ms = percentile(took, 50);
  bench.figures.bindP99Ms = percentile(took, 99);
};
