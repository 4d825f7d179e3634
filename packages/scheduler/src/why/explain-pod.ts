import type { ObjectRef, Pod } from "@reddwarf/core";
import { evaluateNodes, type NodeEvaluation } from "../evaluation";
import type { Placement } from "../placement";
import { FITS } from "../plugins/plugin";
import { Preemptor } from "../preemption/preemptor";
import type { Resident } from "../snapshot/resident";
import type { NodeInfo } from "../snapshot/snapshot";
import { type ClusterView, isPreassigned } from "./cluster-view";
import type { Hold, NodeExplanation, PodExplanation } from "./explanation";
import { holdsOn } from "./holds";
import { canBeMended, findRemedies } from "./remedies";

/** Remedies are sought on the nodes nearest to fitting: a few for each way of being refused. */
const SEARCHED_ALIKE_MAX = 8;
const SEARCHED_MAX = 40;

/** The pod is taken out of the view, so that it doesn't count against itself. */
export function explainPod(view: ClusterView, pod: Pod, further: readonly Hold[] = []): PodExplanation {
  view.forget(pod);
  const placement = view.placementOf(pod);
  const holds = [...further, ...holdsOn(pod, placement, view)];
  const only = isPreassigned(pod) ? pod.spec.nodeName : placement.nodeScores.onlyNode;
  const nodes = explainNodes(placement, only).filter(({ name }) => !isPreassigned(pod) || name === only);
  const known = { ...refOf(pod.metadata), holds, nodes, remedies: [] };
  if (pod.spec.nodeName && !isPreassigned(pod))
    return { outcome: "bound", node: pod.spec.nodeName, ...known };

  const isHeld = holds.some(({ blocks }) => blocks);
  const { node, victims } = destinationOf(pod, placement) ?? {};
  if (node && !victims) return { outcome: isHeld ? "held" : "fits", node: node.name, ...known };
  const searched = worthSearching(nodes.filter(({ name }) => only === undefined || name === only));
  const remedies = findRemedies(view, pod, searched);
  if (!node) return { outcome: "unschedulable", ...known, remedies };
  return {
    outcome: isHeld ? "held" : "preempts",
    node: node.name,
    victims: victims?.map(refOf),
    ...known,
    remedies,
  };
}

const preemptor = new Preemptor({ evict: () => Promise.reject(new Error("an explanation evicts nobody")) });

/** Where the scheduler would put the pod. There are `victims`, if only an empty list, where it must preempt. */
export function destinationOf(
  pod: Pod,
  placement: Placement,
): { node: NodeInfo; victims?: readonly Resident[] } | undefined {
  const { nominatedNodeName } = pod.status;
  const named = placement.snapshot.node(pod.spec.nodeName ?? nominatedNodeName ?? "");
  if (named && placement.filter(named) === FITS) return { node: named };
  if (pod.spec.nodeName) return undefined;
  const best = placement.bestNode();
  return best ? { node: best } : preemptor.choose(placement, nominatedNodeName);
}

export const refOf = ({ namespace, name }: ObjectRef): ObjectRef => ({ namespace, name });

function explainNodes(placement: Placement, only: string | undefined): NodeExplanation[] {
  return evaluateNodes(placement)
    .map((evaluation) => ({ ...explainNode(evaluation), shortfall: shortfallOn(evaluation.node, placement) }))
    .sort(
      (a, b) =>
        Number(b.name === only) - Number(a.name === only) ||
        a.refusals.length - b.refusals.length ||
        (b.score ?? 0) - (a.score ?? 0) ||
        a.shortfall - b.shortfall,
    )
    .map(({ shortfall, ...node }) => node);
}

function explainNode({ node, refusals, scores }: NodeEvaluation): NodeExplanation {
  const { name } = node;
  if (refusals.length === 0)
    return {
      name,
      refusals: [],
      score: scores.reduce((sum, each) => sum + each.weight * each.score, 0),
      scores,
    };
  return {
    name,
    refusals: refusals.map(({ plugin, refusal: { reasons, detail } }) => ({
      plugin,
      reasons,
      detail: detail?.(node) ?? reasons.join(", "),
    })),
  };
}

/** The shares of the pod's requests that the node has no room for, added up. */
function shortfallOn({ allocatable, load }: NodeInfo, { shape }: Placement): number {
  return shape.requests.reduce(
    (sum, [name, amount]) => sum + Math.max(1 - (allocatable.get(name) - load.requested(name)) / amount, 0),
    0,
  );
}

/** The same for nodes that are refused for the same reasons. */
export function likenessOf({ refusals }: NodeExplanation): string {
  return JSON.stringify(refusals.map(({ plugin, reasons }) => [plugin, reasons]));
}

/** The nearest node of each likeness comes before the second nearest of any. */
function worthSearching(nodes: readonly NodeExplanation[]): string[] {
  const counts = new Map<string, number>();
  return nodes
    .filter(({ refusals }) => refusals.every(({ plugin }) => canBeMended(plugin)))
    .map((node) => {
      const likeness = likenessOf(node);
      const rank = counts.get(likeness) ?? 0;
      counts.set(likeness, rank + 1);
      return { name: node.name, rank };
    })
    .filter(({ rank }) => rank < SEARCHED_ALIKE_MAX)
    .sort((a, b) => a.rank - b.rank)
    .slice(0, SEARCHED_MAX)
    .map(({ name }) => name);
}
