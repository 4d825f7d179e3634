import { keyOf, type Node, type Pod } from "@reddwarf/core";
import type { Placement } from "../../placement";
import type { Resident } from "../../snapshot/resident";
import type { NodeInfo } from "../../snapshot/snapshot";
import type { ClusterView } from "../cluster-view";
import type { Step } from "../explanation";

/** A pod, and a node that one filter refuses it. */
export interface Misfit {
  readonly view: ClusterView;
  readonly pod: Pod;
  readonly placement: Placement;
  readonly node: Node;
  readonly info: NodeInfo;
  /** Whether that filter passes the node for this version of the pod, with the snapshot as it is now. */
  readonly passes: (pod: Pod) => boolean;
}

/** A guess at what would satisfy a filter. It is shown only once it has been tried. */
export interface Mend {
  /** The same for mends that differ only in their particulars. */
  readonly kind: string;
  /** How much it asks of people: from 1 for a slightly lower request, to 6 for doing without something. */
  readonly cost: number;
  readonly step: Step;
}

const NAMES_MAX = 4;

export function evicting(
  residents: readonly Resident[],
  purpose: string,
  { view, placement }: Misfit,
): Mend[] {
  if (residents.length === 0 || residents.some(({ uid }) => view.immovable.has(uid))) return [];
  const pods = residents.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const costOf = ({ state, priority }: Resident) =>
    state === "terminating" ? 0 : priority > placement.shape.priority ? 4 : 2;
  const cost = pods.reduce((sum, pod) => sum + costOf(pod), 0);
  const more = pods.length > NAMES_MAX ? ` and ${pods.length - NAMES_MAX} more` : "";
  const names = pods.slice(0, NAMES_MAX).map(keyOf).join(", ") + more;
  const description = `${cost === 0 ? "wait for the end of" : "evict"} ${names} ${purpose}`;
  const evict = pods.map(({ namespace, name }) => ({ namespace, name }));
  return [{ kind: "evict", cost: cost === 0 ? 0.5 : 1.5 + cost, step: { description, evict } }];
}

/** The first number from `low` to `high` that meets a test which all later ones meet too. Else `high + 1`. */
export function firstThat(low: number, high: number, meets: (value: number) => boolean): number {
  let end = Math.min(high + 1, Number.MAX_SAFE_INTEGER);
  while (low < end) {
    const middle = low + Math.floor((end - low) / 2);
    if (meets(middle)) end = middle;
    else low = middle + 1;
  }
  return low;
}
