import { allOf, type Filter, FITS, type Score } from "./plugins/plugin";
import { type NodeNeeds, nodeNeedsOf, type PodShape } from "./pod-shape";
import type { Profile } from "./profile";
import { Recent } from "./recent";
import type { NodeInfo, Snapshot } from "./snapshot/snapshot";

export const REFUSED = -1;
const ROOM_TO_GROW = 1.25;
const BLOCK = 64;

/**
 * What the plugins that look at one node at a time make of each node. They are asked again only about nodes
 * that have changed: in a run of like pods, that is the one node that got the pod before.
 */
export class NodeScores {
  readonly filter: Filter;
  readonly onlyNode: string | undefined;
  private readonly scorers: { score: Score; weight: number }[];
  private scores = new Float64Array();
  /** For each block of nodes, a score that none of them exceeds, so that a search can skip most blocks. */
  private ceilings = new Float64Array();
  private seenVersion = 0;

  constructor(needs: NodeNeeds, { filters, scorers, args }: Profile) {
    this.filter = allOf(filters.flatMap((plugin) => plugin.filterFor?.(needs, args) ?? [])) ?? (() => FITS);
    this.onlyNode = filters.flatMap((plugin) => plugin.onlyNodeFor?.(needs) ?? [])[0];
    this.scorers = scorers.flatMap(({ plugin, weight }) => {
      const score = plugin.scoreFor?.(needs, args);
      return score ? { score, weight } : [];
    });
  }

  /** By node index: the weighted sum of its scores, or `REFUSED`. It may be longer than the list of nodes. */
  upToDate({ nodes, journal }: Snapshot): Float64Array {
    if (this.scores.length < nodes.length) {
      this.scores = new Float64Array(Math.ceil(nodes.length * ROOM_TO_GROW));
      this.ceilings = new Float64Array(Math.ceil(this.scores.length / BLOCK));
      this.seenVersion = 0;
    }
    const { scores, ceilings } = this;
    journal.forEachSince(this.seenVersion, (index) => {
      const node = nodes[index];
      if (!node) return;
      const block = Math.floor(index / BLOCK);
      ceilings[block] = Math.max(ceilings[block] ?? 0, (scores[index] = this.scoreOf(node)));
    });
    this.seenVersion = journal.version;
    return scores;
  }

  /** The node with the highest score. `further` is asked only about nodes that would take the lead. */
  best(snapshot: Snapshot, further: Filter | undefined): NodeInfo | undefined {
    const scores = this.upToDate(snapshot);
    const { nodes } = snapshot;
    let best: NodeInfo | undefined;
    let bestScore = REFUSED;
    for (let block = 0; block * BLOCK < nodes.length; block++) {
      if ((this.ceilings[block] ?? 0) <= bestScore) continue;
      const end = Math.min((block + 1) * BLOCK, nodes.length);
      let ceiling = REFUSED;
      for (let index = block * BLOCK; index < end; index++) {
        const score = scores[index] ?? REFUSED;
        if (score > ceiling) ceiling = score;
        const node = score > bestScore && nodes[index];
        if (!node || (further && further(node) !== FITS)) continue;
        best = node;
        bestScore = score;
      }
      this.ceilings[block] = ceiling;
    }
    return best;
  }

  private scoreOf(node: NodeInfo): number {
    if (this.filter(node) !== FITS) return REFUSED;
    let total = 0;
    for (const { score, weight } of this.scorers) total += weight * score(node);
    return total;
  }
}

const RECENT_MAX = 256;

/** The scores for the needs seen last. Pods that differ only in labels, claims or images share them. */
export class NodeScoresCache {
  private readonly recent = new Recent<NodeScores>(RECENT_MAX);
  private readonly keys = new WeakMap<PodShape, string>();

  for(shape: PodShape, profile: Profile): NodeScores {
    let key = this.keys.get(shape);
    if (!key) this.keys.set(shape, (key = profile.name + JSON.stringify(nodeNeedsOf(shape))));
    return this.recent.obtain(key, () => new NodeScores(nodeNeedsOf(shape), profile));
  }
}
