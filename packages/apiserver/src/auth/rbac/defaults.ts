// The roles and bindings that every cluster has, and how they are mended.
import {
  type ClusterRole,
  type ClusterRoleBinding,
  ClusterRoles,
  type Draft,
  jsonEqual,
  type Labels,
  NODES_GROUP,
  type ObjectMeta,
  type PolicyRule,
  type Subject,
} from "@reddwarf/core";
import {
  AUTHENTICATED_GROUP,
  BOOTSTRAPPERS_GROUP,
  CONTROLLER,
  MASTERS_GROUP,
  SCHEDULER,
  SERVICE_ACCOUNTS_GROUP,
  UNAUTHENTICATED_GROUP,
} from "../user";
import { EVERYTHING, firstUncovered } from "./rules";
import { SCHEDULER_ELECTION_RULES, SYSTEM_ROLES } from "./system-roles";
import { ADMIN_RULES, EDIT_RULES, VIEW_RULES } from "./user-roles";

type Named<T> = Draft<T> & { metadata: { name: string } };
type DefaultRole = Named<ClusterRole>;
type DefaultBinding = Named<ClusterRoleBinding> & Pick<ClusterRoleBinding, "roleRef">;

const { group: apiGroup } = ClusterRoles;
/** Set to "false", it keeps an administrator's version of a default. */
const AUTOUPDATE = "rbac.authorization.kubernetes.io/autoupdate";
const REQUESTS = "system:certificates.k8s.io:certificatesigningrequests";

const partOf = (role: string): Labels => ({ [`${apiGroup}/aggregate-to-${role}`]: "true" });
const group = (name: string): Subject => ({ kind: "Group", apiGroup, name });
const user = (name: string): Subject => ({ kind: "User", apiGroup, name });

function metadataOf(name: string, labels?: Labels): ObjectMeta & { name: string } {
  return {
    name,
    labels: { "kubernetes.io/bootstrapping": "rbac-defaults", ...labels },
    annotations: { [AUTOUPDATE]: "true" },
  };
}

function role(name: string, rules: PolicyRule[], labels?: Labels): DefaultRole {
  return { metadata: metadataOf(name, labels), rules };
}

/** It begins with the rules that the controller would gather, in that one's order: by the names of the parts. */
function aggregate(name: string, rules: PolicyRule[], labels?: Labels): DefaultRole {
  return {
    ...role(name, rules, labels),
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: partOf(name) }] },
  };
}

function binding(roleName: string, subjects: Subject[], name = roleName): DefaultBinding {
  return {
    metadata: metadataOf(name),
    subjects,
    roleRef: { apiGroup, kind: ClusterRoles.kind, name: roleName },
  };
}

export const DEFAULT_ROLES: readonly DefaultRole[] = [
  role("cluster-admin", EVERYTHING),
  aggregate("admin", [...EDIT_RULES, ...VIEW_RULES, ...ADMIN_RULES]),
  aggregate("edit", [...EDIT_RULES, ...VIEW_RULES], partOf("admin")),
  aggregate("view", VIEW_RULES, partOf("edit")),
  role("system:aggregate-to-admin", ADMIN_RULES, partOf("admin")),
  role("system:aggregate-to-edit", EDIT_RULES, partOf("edit")),
  role("system:aggregate-to-view", VIEW_RULES, partOf("view")),
  ...Object.entries(SYSTEM_ROLES).map(([name, rules]) => role(name, rules)),
];

export const DEFAULT_BINDINGS: readonly DefaultBinding[] = [
  binding("cluster-admin", [group(MASTERS_GROUP)]),
  binding("system:public-info-viewer", [group(AUTHENTICATED_GROUP), group(UNAUTHENTICATED_GROUP)]),
  binding("system:discovery", [group(AUTHENTICATED_GROUP)]),
  binding("system:basic-user", [group(AUTHENTICATED_GROUP)]),
  binding("system:dashboard-visitor", [group(AUTHENTICATED_GROUP), group(UNAUTHENTICATED_GROUP)]),
  binding("system:dashboard-user", [group(AUTHENTICATED_GROUP)]),
  binding("system:service-account-issuer-discovery", [group(SERVICE_ACCOUNTS_GROUP)]),
  binding("system:monitoring", [group("system:monitoring")]),
  binding("system:reddwarf-scheduler", [user(SCHEDULER.username)]),
  binding("system:reddwarf-controller", [user(CONTROLLER.username)]),
  binding("system:kube-scheduler", [user("system:kube-scheduler")]),
  binding("system:volume-scheduler", [user("system:kube-scheduler")]),
  binding("system:node-proxier", [user("system:kube-proxy")]),
  binding("system:node-bootstrapper", [group(BOOTSTRAPPERS_GROUP)]),
  binding(`${REQUESTS}:nodeclient`, [group(BOOTSTRAPPERS_GROUP)], "system:approve-new-nodes"),
  binding(`${REQUESTS}:selfnodeclient`, [group(NODES_GROUP)], "system:approve-node-renewals"),
];

const ELECTION = { ...metadataOf("system:reddwarf-scheduler:election"), namespace: "kube-system" };
export const ELECTION_ROLE = { metadata: ELECTION, rules: SCHEDULER_ELECTION_RULES };
export const ELECTION_BINDING = {
  metadata: ELECTION,
  subjects: [user(SCHEDULER.username)],
  roleRef: { apiGroup, kind: "Role", name: ELECTION.name },
};

/** Gives a default role back what it has lost, and keeps what was added. Nothing if it is whole. */
export function mendRole(present: ClusterRole, wanted: DefaultRole): ClusterRole | undefined {
  if (wanted.aggregationRule) {
    const { clusterRoleSelectors: own } = present.aggregationRule ?? {};
    const clusterRoleSelectors = union(own, wanted.aggregationRule.clusterRoleSelectors);
    return mend(present, wanted, { aggregationRule: { clusterRoleSelectors } });
  }
  const held = present.rules ?? [];
  const lost = (wanted.rules ?? []).filter(
    (rule, at) => !jsonEqual(rule, held[at]) && firstUncovered(held, [rule]),
  );
  return mend(present, wanted, { rules: [...held, ...lost] });
}

export function mendBinding(
  present: ClusterRoleBinding,
  wanted: DefaultBinding,
): ClusterRoleBinding | undefined {
  const { roleRef } = wanted;
  // Those who were given another role under this name have no claim to this one.
  const kept = jsonEqual(present.roleRef, roleRef) ? present.subjects : [];
  return mend(present, wanted, { subjects: union(kept, wanted.subjects), roleRef });
}

function mend<T extends { metadata: ObjectMeta }>(
  present: T,
  wanted: { metadata: ObjectMeta },
  content: Partial<T>,
): T | undefined {
  const { metadata } = present;
  if (metadata.annotations?.[AUTOUPDATE] === "false") return undefined;
  const labels = { ...wanted.metadata.labels, ...metadata.labels };
  const mended = { ...present, ...content, metadata: { ...metadata, labels } };
  return jsonEqual(mended, present) ? undefined : mended;
}

function union<T>(present: readonly T[] = [], wanted: readonly T[] = []): T[] {
  return [...present, ...wanted.filter((item) => !present.some((other) => jsonEqual(item, other)))];
}
