import type { PodShape } from "../pod-shape";
import type { NodeInfo } from "../snapshot";

/** A node is "unschedulable" for what its pods take, and "unresolvable" if it would refuse even when empty. */
export type Verdict =
  | { readonly kind: "fits" }
  | { readonly kind: "unschedulable" | "unresolvable"; readonly reasons: readonly string[] };

export const FITS: Verdict = { kind: "fits" };

export function unresolvable(reason: string): Verdict {
  return { kind: "unresolvable", reasons: [reason] };
}

export type Filter = (node: NodeInfo) => Verdict;
/** From 0 to 1, and more is better. */
export type Score = (node: NodeInfo) => number;

/**
 * Each phase is prepared once for a shape, and returns nothing if it has no say about that shape. What it
 * returns must depend on the one node alone, because its result is kept until that node changes.
 */
export interface Plugin {
  readonly name: string;
  readonly filterFor?: (shape: PodShape) => Filter | undefined;
  readonly scoreFor?: (shape: PodShape) => Score | undefined;
  /** How much its score counts: 1 unless given. */
  readonly weight?: number;
  /** A sentence for the message of a pod that fits nowhere. */
  readonly remark?: (shape: PodShape, nodes: readonly NodeInfo[]) => string;
}
