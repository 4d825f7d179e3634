import type { NodeNeeds, PodShape } from "../pod-shape";
import type { Change } from "../snapshot/change";
import type { NodeInfo, Snapshot } from "../snapshot/snapshot";
import type { PluginArgs } from "./args";

/** Says what exactly a refused node lacks. It is called only when someone asks why. */
export type Detail = (node: NodeInfo) => string;

export interface Refusal {
  /** "unschedulable" if evicting some of the node's pods might help, and "unresolvable" if it can't. */
  readonly kind: "unschedulable" | "unresolvable";
  readonly reasons: readonly string[];
  readonly detail?: Detail;
}

export type Verdict = { readonly kind: "fits" } | Refusal;

export const FITS: Verdict = { kind: "fits" };

export function unresolvable(reason: string, detail?: Detail): Refusal {
  return { kind: "unresolvable", reasons: [reason], detail };
}

export function unschedulable(reason: string, detail?: Detail): Refusal {
  return { kind: "unschedulable", reasons: [reason], detail };
}

export type Filter = (node: NodeInfo) => Verdict;
/** From 0 to 1, and more is better. */
export type Score = (node: NodeInfo) => number;
/** A score, and a value that it exceeds on no node. The tighter that is, the fewer nodes are scored. */
export interface BoundedScore {
  readonly score: Score;
  readonly ceiling: number;
}
/** Given the indexes of the nodes that fit, puts a score from 0 to 1 for each at its place in `scores`, which are 0. */
export type Comparison = (feasible: Int32Array, scores: Float64Array) => void;

/** Each phase is prepared for a pod, and returns nothing if it has no say about that pod. */
export interface Plugin {
  readonly name: string;
  /** How much its score counts unless a profile says otherwise: 1 unless given. */
  readonly weight?: number;

  // What these two return must depend on the one node alone, because its result is kept until that node changes.
  readonly filterFor?: (needs: NodeNeeds, args: PluginArgs) => Filter | undefined;
  readonly scoreFor?: (needs: NodeNeeds, args: PluginArgs) => Score | undefined;
  /** The one node that its filter could pass, which spares a look at the others. */
  readonly onlyNodeFor?: (needs: NodeNeeds) => string | undefined;

  // These may read the whole cluster. They are prepared anew for each pod, and hold until the snapshot changes.
  /** Why no node at all will do. */
  readonly obstacleTo?: (shape: PodShape, snapshot: Snapshot) => string | undefined;
  readonly clusterFilterFor?: (shape: PodShape, snapshot: Snapshot, args: PluginArgs) => Filter | undefined;
  readonly clusterScoreFor?: (
    shape: PodShape,
    snapshot: Snapshot,
    args: PluginArgs,
  ) => BoundedScore | undefined;
  /** For a score that depends on which other nodes fit. It costs a look at all of them. */
  readonly comparisonFor?: (shape: PodShape, snapshot: Snapshot, args: PluginArgs) => Comparison | undefined;
  /** Whether a change may lift its obstacle, or its cluster filter's refusal of some node. */
  readonly isHelpedBy?: (change: Change, shape: PodShape, snapshot: Snapshot) => boolean;

  /** A sentence for the message of a pod that fits nowhere, if this plugin has a part in that. */
  readonly remark?: (needs: NodeNeeds, nodes: readonly NodeInfo[]) => string | undefined;
}

/** Refuses a node for the reason of the first filter that does. Undefined for no filters. */
export function allOf(filters: readonly Filter[]): Filter | undefined {
  if (filters.length < 2) return filters[0];
  return (node) => {
    for (const filter of filters) {
      const verdict = filter(node);
      if (verdict !== FITS) return verdict;
    }
    return FITS;
  };
}
