// What webhooks, policies and bindings share: rules, selectors and match conditions.
import {
  checkQualifiedName,
  type MatchCondition,
  type MatchResources,
  type NamedRuleWithOperations,
} from "@reddwarf/core";
import type { Expression } from "../../admission/hooks/expressions";
import { loadCel } from "../../cel/load";
import { keepingVerdict } from "../../rest/validate";
import type { Plan } from "../../store/store";
import type { Field } from "../../validation/field";
import { validateLabelSelector } from "../../validation/label-selector";
import { eachItem, repeatFinder, requireText, validateCount, validateOneOf } from "../../validation/rules";

const OPERATIONS = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];
const CONDITIONS_MAX = 64;
export const FAILURE_POLICIES = ["Fail", "Ignore"];

export const withCel = (plan: Plan): Plan =>
  keepingVerdict(async (current) => {
    await loadCel();
    return plan(current);
  });

export function setMatchDefaults(
  match: MatchResources,
  rules = [match.resourceRules, match.excludeResourceRules],
): void {
  match.matchPolicy ??= "Equivalent";
  match.namespaceSelector ??= {};
  match.objectSelector ??= {};
  for (const rule of rules.flatMap((list) => list ?? [])) rule.scope ??= "*";
}

export function validateMatch(match: MatchResources, field: Field): void {
  validateOneOf(match.matchPolicy, ["Equivalent", "Exact"], field.at("matchPolicy"));
  for (const key of ["namespaceSelector", "objectSelector"] as const)
    validateLabelSelector(match[key], field.at(key));
  for (const key of ["resourceRules", "excludeResourceRules"] as const)
    eachItem(match[key], field.at(key), validateRule);
}

export function validateRule(rule: NamedRuleWithOperations, field: Field): void {
  for (const key of ["operations", "apiGroups", "apiVersions"] as const) {
    const values: readonly string[] = rule[key] ?? [];
    if (values.length === 0) field.at(key).required();
    if (values.length > 1 && values.includes("*")) field.at(key).invalid(values, "'*' must stand alone");
  }
  eachItem(rule.operations, field.at("operations"), (operation, at) =>
    validateOneOf(operation, OPERATIONS, at),
  );
  eachItem(rule.apiVersions, field.at("apiVersions"), (version, at) => requireText(version, at));
  validateResources(rule.resources ?? [], field.at("resources"));
  validateOneOf(rule.scope, ["*", "Cluster", "Namespaced"], field.at("scope"));
  const isRepeat = repeatFinder();
  eachItem(rule.resourceNames, field.at("resourceNames"), (name, at) => {
    if (/^\.\.?$|[/%]/.test(name)) at.invalid(name, "can't be the name of an object");
    if (isRepeat(name)) at.duplicate(name);
  });
}

function validateResources(resources: readonly string[], field: Field): void {
  if (resources.length === 0) field.required();
  const earlier = new Set<string>();
  eachItem(resources, field, (resource, at) => {
    const [plural = "", subresource] = resource.split("/");
    const wider =
      subresource !== undefined && [`${plural}/*`, `*/${subresource}`].find((each) => earlier.has(each));
    if (!resource) at.required();
    else if (wider) at.invalid(resource, `'${wider}' covers it`);
    earlier.add(resource);
  });
  if (earlier.has("*/*") && resources.length > 1) field.invalid(resources, "'*/*' must stand alone");
  // Kubernetes looks only at the last of those without a subresource.
  if (earlier.has("*") && resources.findLast((resource) => !resource.includes("/")) !== "*")
    field.invalid(resources, "beside '*' there may be only subresources");
}

export function validateExpression(expression: Expression | undefined, field: Field): void {
  if (!expression?.source.trim()) field.required();
  else if (expression.problem) field.invalid(expression.source, expression.problem);
}

export function validateMatchConditions(
  conditions: readonly MatchCondition[] | undefined,
  compiled: readonly Expression[],
  list: Field,
): void {
  validateCount(conditions, CONDITIONS_MAX, list);
  const isRepeat = repeatFinder();
  eachItem(conditions, list, ({ name }, field, index) => {
    validateExpression(compiled[index], field.at("expression"));
    requireText(name, field.at("name"), checkQualifiedName);
    if (name && isRepeat(name)) field.at("name").duplicate(name);
  });
}
