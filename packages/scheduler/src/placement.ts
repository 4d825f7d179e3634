import { NodeScores, REFUSED } from "./node-scores";
import {
  allOf,
  type ClusterScore,
  type Filter,
  FITS,
  type Plugin,
  unresolvable,
  type Verdict,
} from "./plugins/plugin";
import type { PodShape } from "./pod-shape";
import type { Profile } from "./profile";
import type { NodeInfo, Snapshot } from "./snapshot/snapshot";

export interface RankedNode {
  readonly node: NodeInfo;
  /** The weighted sum of the plugins' scores, each from 0 to 1. */
  readonly score: number;
}

/** Finds nodes for a pod in the cluster as it is now. Once the snapshot has changed, take `again()`. */
export class Placement {
  /** Why no node at all will do. */
  readonly obstacle: { readonly plugin: Plugin; readonly reason: string } | undefined;
  readonly clusterFilters: { readonly plugin: Plugin; readonly filter: Filter }[] = [];
  private readonly clusterFilter: Filter | undefined;

  constructor(
    readonly shape: PodShape,
    readonly profile: Profile,
    readonly snapshot: Snapshot,
    readonly nodeScores = new NodeScores(shape, profile),
  ) {
    for (const plugin of profile.filters) {
      const reason = plugin.obstacleTo?.(shape, snapshot);
      if (reason) this.obstacle ??= { plugin, reason };
      const filter = reason
        ? () => unresolvable(reason)
        : plugin.clusterFilterFor?.(shape, snapshot, profile.args);
      if (filter) this.clusterFilters.push({ plugin, filter });
    }
    this.clusterFilter = allOf(this.clusterFilters.map(({ filter }) => filter));
  }

  again(): Placement {
    return new Placement(this.shape, this.profile, this.snapshot, this.nodeScores);
  }

  filter(node: NodeInfo): Verdict {
    const verdict = this.nodeScores.filter(node);
    return verdict === FITS && this.clusterFilter ? this.clusterFilter(node) : verdict;
  }

  bestNode(): NodeInfo | undefined {
    if (this.obstacle) return undefined;
    const { onlyNode } = this.nodeScores;
    if (onlyNode !== undefined) {
      const node = this.snapshot.node(onlyNode);
      return node && this.filter(node) === FITS ? node : undefined;
    }
    const scorers = this.clusterScorers();
    if (scorers.length === 0) return this.nodeScores.best(this.snapshot, this.clusterFilter);
    const { feasible, totals } = this.scoreAll(scorers);
    let best = 0;
    for (let at = 1; at < totals.length; at++) if ((totals[at] ?? 0) > (totals[best] ?? 0)) best = at;
    return feasible.length > 0 ? this.snapshot.nodes[feasible[best] ?? 0] : undefined;
  }

  /** Every node that fits, in the snapshot's order. */
  rank(): RankedNode[] {
    const { feasible, totals } = this.scoreAll(this.clusterScorers());
    return [...feasible].flatMap((index, at) => {
      const node = this.snapshot.nodes[index];
      return node ? { node, score: totals[at] ?? 0 } : [];
    });
  }

  private scoreAll(scorers: readonly WeightedScore[]): { feasible: Int32Array; totals: Float64Array } {
    const nodeCount = this.snapshot.nodes.length;
    const kept = this.nodeScores.upToDate(this.snapshot);
    if (scratch.feasible.length < nodeCount) scratch = scratchFor(kept.length);
    const { feasible, totals } = scratch;
    let count = 0;
    for (let index = 0; index < nodeCount; index++) {
      const score = kept[index] ?? REFUSED;
      if (score === REFUSED || !this.passesClusterFilters(index)) continue;
      feasible[count] = index;
      totals[count++] = score;
    }
    const scores = scratch.scores.subarray(0, count);
    for (const { score, weight } of scorers) {
      score(feasible.subarray(0, count), scores.fill(0));
      for (let at = 0; at < count; at++) totals[at] = (totals[at] ?? 0) + weight * (scores[at] ?? 0);
    }
    return { feasible: feasible.subarray(0, count), totals: totals.subarray(0, count) };
  }

  private passesClusterFilters(index: number): boolean {
    if (!this.clusterFilter) return true;
    const node = this.snapshot.nodes[index];
    return !!node && this.clusterFilter(node) === FITS;
  }

  private clusterScorers(): WeightedScore[] {
    const scorers: WeightedScore[] = [];
    for (const { plugin, weight } of this.profile.scorers) {
      const score = plugin.clusterScoreFor?.(this.shape, this.snapshot, this.profile.args);
      if (score) scorers.push({ score, weight });
    }
    return scorers;
  }
}

interface WeightedScore {
  readonly score: ClusterScore;
  readonly weight: number;
}

function scratchFor(size: number) {
  return { feasible: new Int32Array(size), totals: new Float64Array(size), scores: new Float64Array(size) };
}

/** Shared by all placements: making these for each pod would cost more than filling them. */
let scratch = scratchFor(0);
