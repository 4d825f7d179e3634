import { BRAND_LABEL_PREFIX, HOSTNAME_LABEL, type PodSpec, ZONE_LABEL } from "@reddwarf/core";
import { BOUND, type Workload } from "../bench";
import { OTHER_BRANDS, pod, podSpec, ZONES } from "../objects";
import type { FigureName } from "../report/figures";
import { podsPerSecond } from "./schedule";

/** What makes the pod of an index, which belongs to an app, hard to place. */
type Demand = (spec: PodSpec, app: number, index: number) => PodSpec;

const APP_SIZE_MAX = 100;
const SHAPES = 100;
const podsOf = (app: number) => ({ matchLabels: { app: `app-${app}` } });

const apart: Demand = (spec, app) => {
  const term = { topologyKey: HOSTNAME_LABEL, labelSelector: podsOf(app) };
  return {
    ...spec,
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
  };
};

const spread: Demand = (spec, app) => ({
  ...spec,
  topologySpreadConstraints: [
    { topologyKey: ZONE_LABEL, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", labelSelector: podsOf(app) },
  ],
});

/** By a selector and not by the annotation, which Kubernetes would ignore. */
const branded: Demand = (spec, app) => ({
  ...spec,
  nodeSelector: {
    ...spec.nodeSelector,
    [BRAND_LABEL_PREFIX + OTHER_BRANDS[app % OTHER_BRANDS.length]]: "true",
  },
});

const shaped: Demand = (spec, _app, index) => {
  const shape = index % SHAPES;
  const requests = { cpu: `${50 + 5 * shape}m`, memory: `${64 + 8 * ((37 * shape) % SHAPES)}Mi` };
  return {
    ...spec,
    containers: spec.containers.map((container) => ({ ...container, resources: { requests } })),
  };
};

const CASES: [FigureName, Demand[]][] = [
  ["antiAffinityPodsPerS", [apart]],
  ["spreadPodsPerS", [spread]],
  ["brandsPodsPerS", [branded]],
  ["shapesPodsPerS", [shaped]],
  ["mixedPodsPerS", [apart, spread, branded, shaped]],
];

/** The race of `schedule` with pods that are hard to place. The apps' pods come interleaved, each case to empty nodes. */
export const hard: Workload = async (bench) => {
  const { nodes, pods } = bench.options;
  // An app must find a node for each pod among those of its brand, in even zones.
  const appSize = Math.min(APP_SIZE_MAX, ZONES * Math.floor(nodes / ZONES / OTHER_BRANDS.length));
  if (appSize === 0) throw new Error(`hard needs at least ${ZONES * OTHER_BRANDS.length} --nodes`);
  const apps = Math.ceil(pods / appSize);
  await bench.nodes();

  for (const [figure, demands] of CASES) {
    const namespace = await bench.namespace();
    bench.figures[figure] = await podsPerSecond(
      bench,
      { namespace, count: pods, goal: BOUND },
      (name, index) => {
        const app = index % apps;
        const spec = demands.reduce((before, demand) => demand(before, app, index), podSpec(bench.run));
        return pod(name, spec, `app-${app}`);
      },
    );
    await bench.hangUp();
    await bench.removePods(namespace);
  }
};
