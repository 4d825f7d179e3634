import { matchesLabels, matchesNodeTerm, requirementsOf } from "@reddwarf/core";
import { FITS, type Plugin, unresolvable } from "./plugin";

const MISMATCH = unresolvable("node(s) didn't match Pod's node affinity/selector");

/** The node selector, and node affinity both required and preferred. */
export const nodeAffinity: Plugin = {
  name: "NodeAffinity",
  weight: 2,

  filterFor({ nodeSelector, nodeAffinity }) {
    const selector = requirementsOf({ matchLabels: nodeSelector });
    const terms = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
    if (selector.length === 0 && !terms) return undefined;
    return (node) =>
      matchesLabels(selector, node.labels) && (!terms || terms.some((term) => matchesNodeTerm(term, node)))
        ? FITS
        : MISMATCH;
  },

  scoreFor({ nodeAffinity }) {
    const wishes = nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
    if (wishes.length === 0) return undefined;
    const weightOf = (some: typeof wishes) => some.reduce((sum, { weight }) => sum + weight, 0);
    const total = weightOf(wishes);
    return (node) => weightOf(wishes.filter(({ preference }) => matchesNodeTerm(preference, node))) / total;
  },
};
