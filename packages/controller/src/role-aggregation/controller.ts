import { type ControllerContext, ignoreNotFound, runController, trigger } from "@reddwarf/client";
import { ClusterRoles, jsonEqual } from "@reddwarf/core";
import { aggregatedRules } from "./plan";

/** Fills each ClusterRole that has an aggregation rule with the rules of the roles that it selects. */
export function runRoleAggregation(context: ControllerContext): Promise<void> {
  const roles = context.watchSet.watch(ClusterRoles);
  const aggregating = roles.cache.index(({ aggregationRule }) => aggregationRule && "yes");
  return runController(
    {
      name: "role-aggregation",
      for: ClusterRoles,
      watches: [trigger(ClusterRoles, () => aggregating("yes").map(({ metadata }) => metadata.name))],
      async reconcile(role) {
        if (!role?.aggregationRule) return;
        const rules = aggregatedRules(role, roles.cache.list());
        if (jsonEqual(rules, role.rules ?? [])) return;
        await roles.shows(
          await context.client.update(ClusterRoles, { ...role, rules }).catch(ignoreNotFound),
        );
      },
    },
    context,
  );
}
