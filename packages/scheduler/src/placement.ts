import { FITS, type Filter, type Plugin, type Score } from "./plugins/plugin";
import type { PodShape } from "./pod-shape";
import type { NodeInfo, Snapshot } from "./snapshot";

const REFUSED = -1;
const ROOM_TO_GROW = 1.25;
/** Nodes can each have a reason of their own, such as a taint, and the message must stay short. */
const REASONS_MAX = 10;

/**
 * Chooses nodes for the pods of one shape. It keeps each node's score, and asks the plugins again only about
 * nodes that have changed: in a run of like pods, that is the one node that got the pod before.
 */
export class Placement {
  readonly filter: Filter;
  private readonly scorers: { score: Score; weight: number }[];
  private scores = new Float64Array();
  /** The generation of the node that each score was worked out for. */
  private scoredAt = new Float64Array();

  constructor(
    readonly shape: PodShape,
    private readonly plugins: readonly Plugin[],
    private readonly snapshot: Snapshot,
  ) {
    this.filter = filterOf(shape, plugins);
    this.scorers = plugins.flatMap(({ scoreFor, weight = 1 }) => {
      const score = scoreFor?.(shape);
      return score ? { score, weight } : [];
    });
  }

  bestNode(): NodeInfo | undefined {
    const { nodes, generations } = this.snapshot;
    if (this.scores.length < nodes.length) {
      this.scores = new Float64Array(Math.ceil(nodes.length * ROOM_TO_GROW));
      this.scoredAt = new Float64Array(this.scores.length);
    }
    const { scores, scoredAt } = this;
    let best: NodeInfo | undefined;
    let bestScore = REFUSED;
    for (let index = 0; index < nodes.length; index++) {
      const generation = generations[index] ?? 0;
      if (scoredAt[index] !== generation) {
        scoredAt[index] = generation;
        scores[index] = this.scoreOf(nodes[index]);
      }
      const score = scores[index] ?? REFUSED;
      if (score <= bestScore) continue;
      best = nodes[index];
      bestScore = score;
    }
    return best;
  }

  /** Why no node fits, in the form that kube-scheduler has taught people to read. */
  explain(): string {
    const { nodes } = this.snapshot;
    const counts = new Map<string, number>();
    for (const node of nodes) {
      const verdict = this.filter(node);
      if (verdict.kind === "fits") continue;
      for (const reason of verdict.reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
    }
    const commonestFirst = [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || (a < b ? -1 : 1));
    const reasons = commonestFirst.slice(0, REASONS_MAX).map(([reason, count]) => `${count} ${reason}`);
    if (counts.size > REASONS_MAX) reasons.push(`and ${counts.size - REASONS_MAX} more reason(s)`);
    const summary = `0/${nodes.length} nodes are available: ${reasons.join(", ") || "the cluster has no nodes"}.`;
    return [summary, ...this.plugins.flatMap((plugin) => plugin.remark?.(this.shape, nodes) ?? [])].join(" ");
  }

  private scoreOf(node: NodeInfo | undefined): number {
    if (!node || this.filter(node).kind !== "fits") return REFUSED;
    let total = 0;
    for (const { score, weight } of this.scorers) total += weight * score(node);
    return total;
  }
}

function filterOf(shape: PodShape, plugins: readonly Plugin[]): Filter {
  const filters = plugins.flatMap((plugin) => plugin.filterFor?.(shape) ?? []);
  return (node) => {
    for (const filter of filters) {
      const verdict = filter(node);
      if (verdict.kind !== "fits") return verdict;
    }
    return FITS;
  };
}

const RECENT_MAX = 256;

/** The placements of the shapes seen last, so that a workload's later pods find the scores of its first. */
export class Placements {
  private readonly recent = new Map<string, Placement>();

  constructor(
    private readonly plugins: readonly Plugin[],
    private readonly snapshot: Snapshot,
  ) {}

  /** `key` is the same for equal shapes. */
  for(key: string, shape: PodShape): Placement {
    const placement = this.recent.get(key) ?? new Placement(shape, this.plugins, this.snapshot);
    this.recent.delete(key);
    this.recent.set(key, placement);
    if (this.recent.size > RECENT_MAX) this.recent.delete(this.recent.keys().next().value ?? "");
    return placement;
  }
}
