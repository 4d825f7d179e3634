// What became of each node and why, for people. The scheduler itself only needs the best node.
import type { Placement } from "./placement";
import { type Filter, FITS, type Plugin, type Refusal } from "./plugins/plugin";
import type { NodeInfo } from "./snapshot/snapshot";

export interface NodeEvaluation {
  readonly node: NodeInfo;
  /** From every filter that refuses the node, in their order. Empty if it fits. */
  readonly refusals: readonly { readonly plugin: string; readonly refusal: Refusal }[];
  /** For a node that fits. Each is from 0 to 1. */
  readonly scores: readonly { readonly plugin: string; readonly weight: number; readonly score: number }[];
}

/** Asks every filter, where the scheduler stops at the first that refuses. */
export function refusalsFor(placement: Placement): (node: NodeInfo) => NodeEvaluation["refusals"] {
  const { shape, profile } = placement;
  const filters: { plugin: Plugin; filter: Filter | undefined }[] = [
    ...profile.filters.map((plugin) => ({ plugin, filter: plugin.filterFor?.(shape, profile.args) })),
    ...placement.clusterFilters,
  ];
  return (node) =>
    filters.flatMap(({ plugin, filter }) => {
      const refusal = filter?.(node) ?? FITS;
      return refusal.kind === "fits" ? [] : { plugin: plugin.name, refusal };
    });
}

export function evaluateNodes(placement: Placement): NodeEvaluation[] {
  const { snapshot, profile } = placement;
  const refusalsOn = refusalsFor(placement);
  const evaluations = snapshot.nodes.map((node) => ({
    node,
    refusals: refusalsOn(node),
    scores: [] as NodeEvaluation["scores"][number][],
  }));
  const fitting = evaluations.filter(({ refusals }) => refusals.length === 0);
  const nodes = fitting.map(({ node }) => node);
  for (const { plugin, weight } of profile.scorers) {
    scoresOf(plugin, nodes, placement)?.forEach((score, at) => {
      fitting[at]?.scores.push({ plugin: plugin.name, weight, score });
    });
  }
  return evaluations;
}

function scoresOf(
  plugin: Plugin,
  nodes: NodeInfo[],
  { shape, snapshot, profile }: Placement,
): Float64Array | undefined {
  const score =
    plugin.scoreFor?.(shape, profile.args) ?? plugin.clusterScoreFor?.(shape, snapshot, profile.args)?.score;
  if (score) return Float64Array.from(nodes, score);
  const compare = plugin.comparisonFor?.(shape, snapshot, profile.args);
  if (!compare) return undefined;
  const scores = new Float64Array(nodes.length);
  compare(
    Int32Array.from(nodes, ({ index }) => index),
    scores,
  );
  return scores;
}

/** Why a pod fits nowhere. */
export interface Diagnosis {
  /** In the form that kube-scheduler has taught people to read. */
  readonly message: string;
  /** The plugins that stand in its way for what is elsewhere in the cluster. */
  readonly blockers: readonly Plugin[];
}

/** Nodes can each have a reason of their own, such as a taint, and the message must stay short. */
const REASONS_MAX = 10;

export function diagnose({
  shape,
  profile,
  snapshot,
  obstacle,
  nodeScores,
  clusterFilters,
}: Placement): Diagnosis {
  const { nodes } = snapshot;
  const lead = `0/${nodes.length} nodes are available:`;
  if (obstacle) return { message: `${lead} ${obstacle.reason}.`, blockers: [obstacle.plugin] };
  const counts = new Map<string, number>();
  const blockers = new Set<Plugin>();
  for (const node of nodes) {
    let verdict = nodeScores.filter(node);
    for (const { plugin, filter } of clusterFilters) {
      if (verdict !== FITS) break;
      verdict = filter(node);
      if (verdict !== FITS) blockers.add(plugin);
    }
    if (verdict.kind === "fits") continue;
    for (const reason of verdict.reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  const commonestFirst = [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || (a < b ? -1 : 1));
  const reasons = commonestFirst.slice(0, REASONS_MAX).map(([reason, count]) => `${count} ${reason}`);
  if (counts.size > REASONS_MAX) reasons.push(`and ${counts.size - REASONS_MAX} more reason(s)`);
  const summary = `${lead} ${reasons.join(", ") || "the cluster has no nodes"}.`;
  const remarks = profile.filters.flatMap((plugin) => plugin.remark?.(shape, nodes) ?? []);
  return { message: [summary, ...remarks].join(" "), blockers: [...blockers] };
}
