import { type ClusterRole, ClusterRoles, type PolicyRule, type Role, Roles } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { isValidSelector, validateLabelSelector } from "../../validation/label-selector";
import { checkPathSegment } from "../../validation/metadata";
import { nameColumn } from "../columns";
import type { Column, Kind } from "../kind";

const createdColumn: Column<Role> = {
  name: "Created At",
  type: "date",
  description: "When the role was created.",
  cell: ({ metadata }) => metadata.creationTimestamp,
};

const shared = { checkName: checkPathSegment, createsOnUpdate: true, columns: [nameColumn, createdColumn] };

export const roleKind: Kind<Role> = {
  ...shared,
  resource: Roles,
  validate({ rules }, root) {
    rules?.forEach((rule, index) => validateRule(rule, true, root.at("rules").at(index)));
  },
};

export const clusterRoleKind: Kind<ClusterRole> = {
  ...shared,
  resource: ClusterRoles,
  validate({ rules, aggregationRule }, root) {
    rules?.forEach((rule, index) => validateRule(rule, false, root.at("rules").at(index)));
    if (!aggregationRule) return;
    const field = root.at("aggregationRule").at("clusterRoleSelectors");
    if (!aggregationRule.clusterRoleSelectors) field.required("an aggregation rule needs a selector");
    aggregationRule.clusterRoleSelectors?.forEach((selector, index) => {
      validateLabelSelector(selector, field.at(index));
      if (!isValidSelector(selector)) field.at(index).invalid(selector, "is not a label selector");
    });
  },
};

function validateRule(rule: Partial<PolicyRule>, isNamespaced: boolean, field: Field): void {
  const { verbs, apiGroups, resources, resourceNames, nonResourceURLs } = rule;
  if (!verbs?.length) field.at("verbs").required("a rule needs a verb");
  if (nonResourceURLs) {
    const urls = field.at("nonResourceURLs");
    if (isNamespaced)
      urls.invalid(nonResourceURLs, "paths lie in no namespace, so only a ClusterRole can name them");
    if (apiGroups ?? resources ?? resourceNames)
      urls.invalid(nonResourceURLs, "a rule names either paths or resources");
    return;
  }
  if (!apiGroups)
    field.at("apiGroups").required('a rule for resources needs a group, which is "" for the core');
  if (!resources) field.at("resources").required("a rule needs resources or paths");
}
