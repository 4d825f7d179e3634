import {
  getOwn,
  type ResourceQuota,
  ResourceQuotas,
  type ResourceQuotaSpec,
  type ScopedResourceSelectorRequirement,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkResourceName, isStandardQuotaResource, validateAmount } from "../../validation/resource-lists";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { roundToMillis } from "../pod/resource-defaults";

const POD_RESOURCES = /^(pods|(requests\.|limits\.)?(cpu|memory))$/;

/** Each scope, with the standard resources that a quota of that scope can limit. */
const SCOPES: Readonly<Record<string, RegExp>> = {
  BestEffort: /^pods$/,
  NotBestEffort: POD_RESOURCES,
  Terminating: POD_RESOURCES,
  NotTerminating: POD_RESOURCES,
  PriorityClass: POD_RESOURCES,
  CrossNamespacePodAffinity: POD_RESOURCES,
  VolumeAttributesClass: /^(persistentvolumeclaims|requests\.storage)$/,
};

export const resourceQuotaKind: Kind<ResourceQuota> = {
  resource: ResourceQuotas,
  shortNames: ["quota"],
  returnsDeleted: true,

  setDefaults({ spec, status }) {
    [spec.hard, status.hard, status.used].forEach(roundToMillis);
  },
  validate({ spec }, root) {
    const field = root.at("spec");
    validateAmounts(spec.hard, field.at("hard"));
    validateScopes(spec.scopes ?? [], spec, field.at("scopes"));
    const expressions = spec.scopeSelector?.matchExpressions ?? [];
    const list = field.at("scopeSelector").at("matchExpressions");
    validateScopes(
      expressions.map(({ scopeName }) => scopeName),
      spec,
      list,
      list.at("scopeName"),
    );
    for (const expression of expressions) validateOperator(expression, list);
  },
  validateUpdate({ spec: { scopes = [] } }, { spec: { scopes: old = [] } }, root) {
    const asSet = (list: string[]) => [...new Set(list)].sort().join();
    if (asSet(scopes) !== asSet(old)) root.at("spec").at("scopes").invalid(scopes, "field is immutable");
  },

  status: {
    validate({ status }, _old, root) {
      for (const key of ["hard", "used"] as const) validateAmounts(status[key], root.at("status").at(key));
    },
  },
  columns: [
    nameColumn,
    { name: "Request", description: "What is used of all but limits.", cell: (quota) => usage(quota, false) },
    { name: "Limit", description: "What is used of limits.", cell: (quota) => usage(quota, true) },
    ageColumn,
  ],
};

function validateAmounts(amounts: Record<string, string> | undefined, field: Field): void {
  for (const [name, amount] of Object.entries(amounts ?? {})) {
    field.key(name).check(name, checkResourceName);
    if (!name.includes("/") && !isStandardQuotaResource(name))
      field.key(name).invalid(name, "is not a resource that a quota can limit");
    validateAmount(name, amount, field.key(name));
  }
}

function validateScopes(
  scopes: readonly string[],
  { hard = {} }: ResourceQuotaSpec,
  list: Field,
  nameField = list,
): void {
  for (const scope of scopes) {
    const covered = getOwn(SCOPES, scope);
    if (!covered) nameField.invalid(scope, "unsupported scope");
    const outside = Object.keys(hard).find(
      (name) => isStandardQuotaResource(name) && covered?.test(name) === false,
    );
    if (outside) list.invalid(scope, `this scope cannot limit ${outside}`);
  }
  for (const scope of ["BestEffort", "Terminating"]) {
    if (scopes.includes(scope) && scopes.includes(`Not${scope}`)) list.invalid(scopes, "conflicting scopes");
  }
}

function validateOperator(
  { scopeName, operator, values }: ScopedResourceSelectorRequirement,
  field: Field,
): void {
  const takesValues = scopeName === "PriorityClass" || scopeName === "VolumeAttributesClass";
  if (getOwn(SCOPES, scopeName) && !takesValues && operator !== "Exists") {
    field.at("operator").invalid(operator, `must be Exists for the scope ${scopeName}`);
  }
  if (["In", "NotIn"].includes(operator)) {
    if (!values) field.at("values").required(`the operator ${operator} needs values`);
  } else if (["Exists", "DoesNotExist"].includes(operator)) {
    if (values) field.at("values").invalid(values, `the operator ${operator} takes no values`);
  } else {
    field.at("operator").invalid(operator, "must be In, NotIn, Exists or DoesNotExist");
  }
}

function usage({ status: { hard = {}, used } }: ResourceQuota, ofLimits: boolean): string {
  return Object.entries(hard)
    .filter(([name]) => name.startsWith("limits.") === ofLimits)
    .map(([name, amount]) => `${name}: ${getOwn(used, name) ?? 0}/${amount}`)
    .join(", ");
}
