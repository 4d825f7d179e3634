import { NodeScores } from "./node-scores";
import {
  allOf,
  type Comparison,
  type Filter,
  FITS,
  type Plugin,
  type Score,
  unresolvable,
  type Verdict,
} from "./plugins/plugin";
import type { PodShape } from "./pod-shape";
import type { Profile } from "./profile";
import { REFUSED } from "./score-tree";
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
    const { nodes } = this.snapshot;
    const { bonusOf, bonusMax, comparisons } = this.clusterScoring();
    if (comparisons.length === 0) {
      const bonusAt = (index: number) => (this.passesClusterFilters(index) ? bonusOf(index) : REFUSED);
      const best = this.nodeScores.upToDate(this.snapshot).best(bonusAt, bonusMax);
      return best === undefined ? undefined : nodes[best];
    }
    const { feasible, totals } = this.compareAll(comparisons);
    let best: NodeInfo | undefined;
    let bestTotal = REFUSED;
    for (let at = 0; at < feasible.length; at++) {
      const index = feasible[at] ?? 0;
      const score = totals[at] ?? 0;
      const total = score + bonusMax > bestTotal ? score + bonusOf(index) : REFUSED;
      if (total <= bestTotal) continue;
      best = nodes[index];
      bestTotal = total;
    }
    return best;
  }

  /** Every node that fits, in the snapshot's order. */
  rank(): RankedNode[] {
    const { bonusOf, comparisons } = this.clusterScoring();
    const { feasible, totals } = this.compareAll(comparisons);
    return [...feasible].flatMap((index, at) => {
      const node = this.snapshot.nodes[index];
      return node ? { node, score: (totals[at] ?? 0) + bonusOf(index) } : [];
    });
  }

  /** The indexes of the nodes that fit, and their scores without the bonus. */
  private compareAll(comparisons: Scoring["comparisons"]): { feasible: Int32Array; totals: Float64Array } {
    const nodeCount = this.snapshot.nodes.length;
    const kept = this.nodeScores.upToDate(this.snapshot);
    if (scratch.feasible.length < nodeCount) scratch = scratchFor(kept.capacity);
    const { feasible, totals } = scratch;
    let count = 0;
    for (let index = 0; index < nodeCount; index++) {
      const score = kept.get(index);
      if (score === REFUSED || !this.passesClusterFilters(index)) continue;
      feasible[count] = index;
      totals[count++] = score;
    }
    const scores = scratch.scores.subarray(0, count);
    for (const { compare, weight } of comparisons) {
      compare(feasible.subarray(0, count), scores.fill(0));
      for (let at = 0; at < count; at++) totals[at] = (totals[at] ?? 0) + weight * (scores[at] ?? 0);
    }
    return { feasible: feasible.subarray(0, count), totals: totals.subarray(0, count) };
  }

  private passesClusterFilters(index: number): boolean {
    if (!this.clusterFilter) return true;
    const node = this.snapshot.nodes[index];
    return !!node && this.clusterFilter(node) === FITS;
  }

  private clusterScoring(): Scoring {
    const { shape, snapshot, profile } = this;
    const scorers: { score: Score; weight: number }[] = [];
    const comparisons: Scoring["comparisons"] = [];
    let bonusMax = 0;
    for (const { plugin, weight } of profile.scorers) {
      const compare = plugin.comparisonFor?.(shape, snapshot, profile.args);
      if (compare) comparisons.push({ compare, weight });
      const bounded = plugin.clusterScoreFor?.(shape, snapshot, profile.args);
      if (!bounded) continue;
      scorers.push({ score: bounded.score, weight });
      bonusMax += weight * bounded.ceiling;
    }
    const bonusOf = (index: number) => {
      const node = snapshot.nodes[index];
      let bonus = 0;
      if (node) for (const { score, weight } of scorers) bonus += weight * score(node);
      return bonus;
    };
    return { bonusOf, bonusMax, comparisons };
  }
}

/** What the plugins that read the whole cluster add to the nodes' own scores. */
interface Scoring {
  /** The weighted sum of the bounded scores, for a node's index. */
  readonly bonusOf: (index: number) => number;
  readonly bonusMax: number;
  readonly comparisons: { readonly compare: Comparison; readonly weight: number }[];
}

function scratchFor(size: number) {
  return { feasible: new Int32Array(size), totals: new Float64Array(size), scores: new Float64Array(size) };
}

/** Shared by all placements: making these for each pod would cost more than filling them. */
let scratch = scratchFor(0);
