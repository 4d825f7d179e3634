// Finds the smallest changes that let a pod fit. Mends only suggest: the scheduler's filters have the last word.
import type { Pod } from "@reddwarf/core";
import { refusalsFor } from "../evaluation";
import type { ClusterView } from "./cluster-view";
import type { Remedy } from "./explanation";
import type { Mend, Misfit } from "./mends/mend";
import { mendClaimUsers, mendPodAffinity, mendPorts, mendSpread } from "./mends/neighbours";
import { mendBrand, mendCordon, mendNodeAffinity, mendTaints } from "./mends/node-rules";
import { mendResources } from "./mends/resources";

/** In the order of mending. Room is last, since an eviction for another reason may make it. */
const MENDERS: Readonly<Record<string, (misfit: Misfit) => Mend[]>> = {
  ZoneBrandMatch: mendBrand,
  NodeUnschedulable: mendCordon,
  TaintToleration: mendTaints,
  NodeAffinity: mendNodeAffinity,
  NodePorts: mendPorts,
  VolumeRestrictions: mendClaimUsers,
  InterPodAffinity: mendPodAffinity,
  PodTopologySpread: mendSpread,
  NodeResourcesFit: mendResources,
};

const REMEDIES_MAX = 3;
/** Of the search on one node. */
const TRIALS_MAX = 32;

export function canBeMended(plugin: string): boolean {
  return Object.hasOwn(MENDERS, plugin);
}

/** The cheapest remedies on these nodes, no two of them alike. */
export function findRemedies(view: ClusterView, pod: Pod, nodeNames: readonly string[]): Remedy[] {
  const costOf = (mends: readonly Mend[]) => mends.reduce((sum, { cost }) => sum + cost, 0);
  const found = nodeNames
    .flatMap((node) => search(view, pod, node, { trials: TRIALS_MAX }).map((mends) => ({ node, mends })))
    .sort((a, b) => costOf(a.mends) - costOf(b.mends));
  const chosen: typeof found = [];
  for (const each of found) {
    const kinds = new Set(each.mends.map(({ kind }) => kind));
    const addsNothing = chosen.some(({ mends }) => mends.every(({ kind }) => kinds.has(kind)));
    if (!addsNothing && chosen.push(each) === REMEDIES_MAX) break;
  }
  return chosen.map(({ node, mends }) => ({ node, steps: mends.map(({ step }) => step) }));
}

/** Every series of mends after which no filter refuses the node, as far as the budget goes. */
function search(view: ClusterView, pod: Pod, name: string, budget: { trials: number }): Mend[][] {
  const [node, info] = [view.nodes.get(name), view.snapshot.node(name)];
  if (!node || !info || budget.trials-- <= 0) return [];
  const refusing = (version: Pod) => refusalsFor(view.placementOf(version))(info).map(({ plugin }) => plugin);
  const plugins = refusing(pod);
  if (plugins.length === 0) return [[]];
  const next = Object.entries(MENDERS).find(([plugin]) => plugins.includes(plugin));
  if (!next || !plugins.every(canBeMended)) return [];
  const [plugin, mendsFor] = next;
  const passes = (version: Pod) => !refusing(version).includes(plugin);
  return mendsFor({ view, pod, placement: view.placementOf(pod), node, info, passes })
    .sort((a, b) => a.cost - b.cost)
    .flatMap((mend) =>
      view
        .supposing(mend.step, pod, node, (changed) => search(view, changed, name, budget))
        .map((rest) => [mend, ...rest]),
    );
}
