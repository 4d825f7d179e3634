import { type ClusterRole, jsonEqual, matchesLabels, type PolicyRule, requirementsOf } from "@reddwarf/core";
import { compare } from "../shared/order";

/**
 * The rules of the roles that `role` selects. A selected role that aggregates gives the rules of its own sources,
 * and not its copy of them, or roles that select each other would keep a withdrawn rule alive.
 */
export function aggregatedRules(role: ClusterRole, all: readonly ClusterRole[]): PolicyRule[] {
  const sorted = all.toSorted((a, b) => compare(a.metadata.name, b.metadata.name));
  const visited = new Set<string>();
  const rules: PolicyRule[] = [];
  const gather = ({ metadata, aggregationRule, rules: own }: ClusterRole) => {
    if (visited.has(metadata.name)) return;
    visited.add(metadata.name);
    if (!aggregationRule)
      for (const rule of own ?? []) if (!rules.some((known) => jsonEqual(known, rule))) rules.push(rule);
    for (const selector of (aggregationRule?.clusterRoleSelectors ?? []).map(requirementsOf)) {
      for (const source of sorted) if (matchesLabels(selector, source.metadata.labels)) gather(source);
    }
  };
  gather(role);
  return rules;
}
