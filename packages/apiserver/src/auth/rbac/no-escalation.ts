import {
  type ApiObject,
  type ClusterRole,
  ClusterRoleBindings,
  ClusterRoles,
  jsonEqual,
  type PolicyRule,
  type RoleBinding,
  RoleBindings,
  Roles,
} from "@reddwarf/core";
import type { AdmissionPlugin, Attempt } from "../../admission/admission";
import { forbidden, notFound } from "../../rest/errors";
import type { Store } from "../../store/store";
import { accessTo, describeAccess } from "../access";
import type { Authorizer } from "../authorizer";
import { roleOf } from "./rbac";
import { countAccesses, EVERYTHING, firstUncovered } from "./rules";

/** A rule's lists multiply, so a small role could otherwise stall the server. */
const COMPARISONS_MAX = 2_000_000;

/** Nobody can put into a role, or hand out by a binding, more than they hold, short of `escalate` or `bind`. */
export function noEscalation(store: Store, authorizer: Authorizer): AdmissionPlugin {
  function checkRole(attempt: Attempt): void {
    const { resource, object, old, options } = attempt;
    if (authorizer.allows(options.user, accessTo("escalate", resource, object.metadata))) return;
    // An aggregation rule can gather any role that there is.
    const aggregates = [object, old].some((role?: ClusterRole) => role?.aggregationRule);
    requireHeld(attempt, aggregates ? EVERYTHING : ((object as ClusterRole).rules ?? []));
  }

  function checkBinding(attempt: Attempt): void {
    const { roleRef, metadata } = attempt.object as RoleBinding;
    const { namespace } = metadata;
    const roles = roleRef.kind === Roles.kind ? Roles : ClusterRoles;
    if (authorizer.allows(attempt.options.user, accessTo("bind", roles, { namespace, name: roleRef.name })))
      return;
    const role = roleOf(store, roleRef, namespace);
    if (!role) throw notFound(roles, roleRef.name);
    requireHeld(attempt, role.rules ?? []);
  }

  function requireHeld(
    { resource, object, options: { user } }: Attempt,
    wanted: readonly PolicyRule[],
  ): void {
    const { namespace, name } = object.metadata;
    const held = authorizer.rulesOf(user, namespace);
    if (countAccesses(wanted) * held.length > COMPARISONS_MAX) {
      throw forbidden(
        resource,
        name,
        "the rules are too many to compare with the caller's own: split the role",
      );
    }
    const missing = firstUncovered(held, wanted);
    if (!missing) return;
    const problem = `user "${user.username}" is attempting to grant RBAC permissions not currently held`;
    throw forbidden(resource, name, `${problem}: ${describeAccess({ ...missing, namespace })}`);
  }

  return {
    validate(attempt) {
      const { operation, resource, object, old } = attempt;
      if (resource.group !== Roles.group || operation === "delete") return;
      if (old && jsonEqual(withoutCleanUp(object), withoutCleanUp(old))) return;
      if (resource === RoleBindings || resource === ClusterRoleBindings) checkBinding(attempt);
      else checkRole(attempt);
    },
  };
}

/** The garbage collector changes these on any object, and they grant nothing. Labels can, through aggregation. */
function withoutCleanUp(object: ApiObject): object {
  const { ownerReferences, finalizers, managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}
