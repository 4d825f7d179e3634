import {
  checkDnsSubdomain,
  ClusterRoleBindings,
  ClusterRoles,
  jsonEqual,
  type Resource,
  type RoleBinding,
  RoleBindings,
  type RoleRef,
  Roles,
  type Subject,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkPathSegment } from "../../validation/metadata";
import { requireText } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Column, Kind } from "../kind";

const RBAC_GROUP = Roles.group;
/** The kinds of subject, each with its API group. */
const SUBJECT_GROUPS = new Map([
  ["ServiceAccount", ""],
  ["User", RBAC_GROUP],
  ["Group", RBAC_GROUP],
]);

const roleColumn: Column<RoleBinding> = {
  name: "Role",
  description: "The role that is granted.",
  cell: ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`,
};

const subjectsColumn = (kind: string): Column<RoleBinding> => ({
  name: `${kind}s`,
  wide: true,
  description: `The subjects of the kind ${kind}.`,
  cell: ({ subjects = [] }) =>
    subjects
      .filter((subject) => subject.kind === kind)
      .map(({ name, namespace = "" }) => (kind === "ServiceAccount" ? `${namespace}/${name}` : name))
      .join(", "),
});

function bindingKind(resource: Resource<RoleBinding>, roleKinds: readonly string[]): Kind<RoleBinding> {
  return {
    resource,
    checkName: checkPathSegment,
    createsOnUpdate: true,
    setDefaults({ roleRef, subjects = [] }) {
      roleRef.apiGroup ||= RBAC_GROUP;
      for (const subject of subjects) subject.apiGroup ??= SUBJECT_GROUPS.get(subject.kind) || undefined;
    },
    validate({ roleRef, subjects }, root) {
      validateRoleRef(roleRef, roleKinds, root.at("roleRef"));
      subjects?.forEach((subject, index) =>
        validateSubject(subject, resource, root.at("subjects").at(index)),
      );
    },
    validateUpdate({ roleRef }, old, root) {
      if (!jsonEqual(roleRef, old.roleRef)) root.at("roleRef").invalid(roleRef, "cannot change roleRef");
    },
    columns: [nameColumn, roleColumn, ageColumn, ...["User", "Group", "ServiceAccount"].map(subjectsColumn)],
  };
}

export const roleBindingKind = bindingKind(RoleBindings, [Roles.kind, ClusterRoles.kind]);
export const clusterRoleBindingKind = bindingKind(ClusterRoleBindings, [ClusterRoles.kind]);

function validateRoleRef({ apiGroup, kind, name }: RoleRef, kinds: readonly string[], field: Field): void {
  if (apiGroup !== RBAC_GROUP) field.at("apiGroup").notSupported(apiGroup, [RBAC_GROUP]);
  if (!kinds.includes(kind)) field.at("kind").notSupported(kind, kinds);
  requireText(name, field.at("name"), checkPathSegment);
}

function validateSubject(
  { kind, apiGroup = "", name, namespace }: Subject,
  binding: Resource,
  field: Field,
): void {
  const isAccount = kind === "ServiceAccount";
  const group = SUBJECT_GROUPS.get(kind);
  requireText(name, field.at("name"), isAccount ? checkDnsSubdomain : undefined);
  if (group === undefined) field.at("kind").notSupported(kind, [...SUBJECT_GROUPS.keys()]);
  else if (apiGroup !== group) field.at("apiGroup").notSupported(apiGroup, [group]);
  if (isAccount && !namespace && !binding.namespaced) field.at("namespace").required();
}
