import { Deployments, Pods } from "@reddwarf/core";
import { BOUND, type Workload } from "../bench";
import { podSpec } from "../objects";
import { elapsedMs } from "../timing";

/** From the create of one Deployment until a watch has seen all its pods bound. */
export const deployment: Workload = async (bench) => {
  const { replicas } = bench.options;
  await bench.nodes();
  const namespace = await bench.namespace();
  const bound = await bench.arrivals(Pods, { namespace, fieldSelector: BOUND });
  const labels = { app: "web" };
  const spec = {
    replicas,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: podSpec(bench.run) },
  };
  const web = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec };

  const tookMs = await elapsedMs(() =>
    bench.create(Deployments, namespace, web).then(() => bound.reach(replicas)),
  );
  bench.figures[replicas === 1000 ? "deploy1000S" : "deployS"] = tookMs / 1000;
};
