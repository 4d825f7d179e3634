import { allOf, type Filter, FITS, type Score } from "./plugins/plugin";
import { type NodeNeeds, nodeNeedsOf, type PodShape } from "./pod-shape";
import type { Profile } from "./profile";
import { Recent } from "./recent";
import type { NodeInfo, Snapshot } from "./snapshot/snapshot";

export const REFUSED = -1;
const ROOM_TO_GROW = 1.25;

/**
 * What the plugins that look at one node at a time make of each node. They are asked again only about nodes
 * that have changed: in a run of like pods, that is the one node that got the pod before.
 */
export class NodeScores {
  readonly filter: Filter;
  private readonly scorers: { score: Score; weight: number }[];
  private scores = new Float64Array();
  /** The generation of the node that each score was worked out for. */
  private scoredAt = new Float64Array();

  constructor(needs: NodeNeeds, { filters, scorers, args }: Profile) {
    this.filter = allOf(filters.flatMap((plugin) => plugin.filterFor?.(needs, args) ?? [])) ?? (() => FITS);
    this.scorers = scorers.flatMap(({ plugin, weight }) => {
      const score = plugin.scoreFor?.(needs, args);
      return score ? { score, weight } : [];
    });
  }

  /** By node index: the weighted sum of its scores, or `REFUSED`. It may be longer than the list of nodes. */
  upToDate({ nodes, generations }: Snapshot): Float64Array {
    if (this.scores.length < nodes.length) {
      this.scores = new Float64Array(Math.ceil(nodes.length * ROOM_TO_GROW));
      this.scoredAt = new Float64Array(this.scores.length);
    }
    const { scores, scoredAt } = this;
    for (let index = 0; index < nodes.length; index++) {
      const generation = generations[index] ?? 0;
      if (scoredAt[index] === generation) continue;
      scoredAt[index] = generation;
      scores[index] = this.scoreOf(nodes[index]);
    }
    return scores;
  }

  private scoreOf(node: NodeInfo | undefined): number {
    if (!node || this.filter(node) !== FITS) return REFUSED;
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
