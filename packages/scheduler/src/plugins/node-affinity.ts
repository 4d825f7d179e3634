import {
  formatLabelSelector,
  type LabelRequirement,
  matchesLabels,
  matchesNodeTerm,
  type NodeAffinity,
  type NodeSelector,
  type NodeSelectorTerm,
  requirementsOf,
} from "@reddwarf/core";
import type { NodeNeeds } from "../pod-shape";
import type { NodeInfo } from "../snapshot/snapshot";
import { allOf, type Filter, FITS, type Plugin, unresolvable } from "./plugin";

/** The node selector, and node affinity both required and preferred. */
export const nodeAffinity: Plugin = {
  name: "NodeAffinity",
  weight: 2,

  filterFor(needs, { NodeAffinity: { addedAffinity } }) {
    const enforced = requiring(addedAffinity, "node(s) didn't match scheduler-enforced node affinity");
    return allOf([enforced, nodeAffinityFilter(needs)].filter((filter) => filter !== undefined));
  },

  /** That is how a DaemonSet's pods name their nodes. */
  onlyNodeFor({ nodeAffinity }) {
    const terms = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
    const names = terms?.map(
      ({ matchFields }) => matchFields?.find(({ operator }) => operator === "In")?.values,
    );
    const name = names?.[0]?.[0];
    return names?.every((values) => values?.every((value) => value === name)) ? name : undefined;
  },

  scoreFor({ nodeAffinity }, { NodeAffinity: { addedAffinity } }) {
    const wishes = [nodeAffinity, addedAffinity].flatMap(
      (affinity) => affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [],
    );
    if (wishes.length === 0) return undefined;
    const weightOf = (some: typeof wishes) => some.reduce((sum, { weight }) => sum + weight, 0);
    const total = weightOf(wishes);
    return (node) => weightOf(wishes.filter(({ preference }) => matchesNodeTerm(preference, node))) / total;
  },
};

const MISMATCH = "node(s) didn't match Pod's node affinity/selector";

/** What the pod itself requires. */
export function nodeAffinityFilter({ nodeSelector, nodeAffinity }: NodeNeeds): Filter | undefined {
  const required = requiring(nodeAffinity, MISMATCH);
  const selector = requirementsOf({ matchLabels: nodeSelector });
  if (selector.length === 0) return required;
  const refusal = unresolvable(MISMATCH, (node) => `needs ${unmetOf({ matchExpressions: selector }, node)}`);
  return (node) => (matchesLabels(selector, node.labels) ? (required?.(node) ?? FITS) : refusal);
}

function requiring(affinity: NodeAffinity | undefined, reason: string): Filter | undefined {
  const selector = affinity?.requiredDuringSchedulingIgnoredDuringExecution;
  if (!selector) return undefined;
  const refusal = unresolvable(reason, (node) => `needs ${describeUnmet(selector, node)}`);
  return (node) => (matchesNode(selector, node) ? FITS : refusal);
}

export function matchesNode({ nodeSelectorTerms }: NodeSelector, node: NodeInfo): boolean {
  return nodeSelectorTerms.some((term) => matchesNodeTerm(term, node));
}

export function describeUnmet({ nodeSelectorTerms }: NodeSelector, node: NodeInfo): string {
  return nodeSelectorTerms.map((term) => unmetOf(term, node)).join(" or ");
}

type Term = Partial<Record<keyof NodeSelectorTerm, readonly LabelRequirement[]>>;

function unmetOf({ matchExpressions = [], matchFields = [] }: Term, node: NodeInfo): string {
  const unmet = [
    ...matchExpressions.filter((requirement) => !matchesLabels([requirement], node.labels)),
    ...matchFields.filter((requirement) => !matchesLabels([requirement], { "metadata.name": node.name })),
  ];
  return formatLabelSelector(unmet) || "a term that isn't empty";
}
