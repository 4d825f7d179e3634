import { allOf, type Filter, FITS, type Score } from "./plugins/plugin";
import { type NodeNeeds, nodeNeedsOf, type PodShape } from "./pod-shape";
import type { Profile } from "./profile";
import { Recent } from "./recent";
import { REFUSED, ScoreTree } from "./score-tree";
import type { NodeInfo, Snapshot } from "./snapshot/snapshot";

/**
 * What the plugins that look at one node at a time make of each node. They are asked again only about nodes
 * that have changed: in a run of like pods, that is the one node that got the pod before.
 */
export class NodeScores {
  readonly filter: Filter;
  readonly onlyNode: string | undefined;
  private scorers: { score: Score; weight: number }[] | undefined;
  private tree: ScoreTree | undefined;
  private seenVersion = 0;

  constructor(
    private readonly needs: NodeNeeds,
    private readonly profile: Profile,
  ) {
    const filters: Filter[] = [];
    for (const plugin of profile.filters) {
      const filter = plugin.filterFor?.(needs, profile.args);
      if (filter) filters.push(filter);
      this.onlyNode ??= plugin.onlyNodeFor?.(needs);
    }
    this.filter = allOf(filters) ?? (() => FITS);
  }

  /** By node index: the weighted sum of its scores, or `REFUSED`. */
  upToDate({ nodes, journal }: Snapshot): ScoreTree {
    if (!this.tree || this.tree.capacity < nodes.length) {
      this.tree = new ScoreTree(nodes.length);
      this.seenVersion = 0;
    }
    const { tree } = this;
    journal.forEachSince(this.seenVersion, (index) => {
      const node = nodes[index];
      if (index < tree.capacity) tree.set(index, node ? this.scoreOf(node) : REFUSED);
    });
    this.seenVersion = journal.version;
    return tree;
  }

  private scoreOf(node: NodeInfo): number {
    if (this.filter(node) !== FITS) return REFUSED;
    this.scorers ??= this.profile.scorers.flatMap(({ plugin, weight }) => {
      const score = plugin.scoreFor?.(this.needs, this.profile.args);
      return score ? { score, weight } : [];
    });
    let total = 0;
    for (const { score, weight } of this.scorers) total += weight * score(node);
    return total;
  }
}

const RECENT_MAX = 256;

/** The scores for the needs seen last. Pods that differ only in labels, claims or images share them. */
export class NodeScoresCache {
  private readonly recent = new Recent<NodeScores>(RECENT_MAX);
  private readonly keys = new WeakMap<PodShape, { readonly profile: Profile; readonly key: string }>();

  for(shape: PodShape, profile: Profile): NodeScores {
    let known = this.keys.get(shape);
    if (known?.profile !== profile)
      this.keys.set(shape, (known = { profile, key: profile.name + JSON.stringify(nodeNeedsOf(shape)) }));
    return this.recent.obtain(known.key, () => new NodeScores(nodeNeedsOf(shape), profile));
  }
}
