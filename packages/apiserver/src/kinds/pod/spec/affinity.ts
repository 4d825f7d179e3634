import {
  type Affinity,
  checkDnsLabel,
  checkDnsSubdomain,
  checkLabelValue,
  checkQualifiedName,
  type NodeAffinity,
  type NodeSelector,
  type NodeSelectorRequirement,
  type NodeSelectorTerm,
  type PodAffinityTerm,
  requirementsOf,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { validateLabelSelector } from "../../../validation/label-selector";
import { eachItem, repeatFinder, validateRange } from "../../../validation/rules";

export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

export function validateAffinity(affinity: Affinity, field: Field): void {
  if (affinity.nodeAffinity) validateNodeAffinity(affinity.nodeAffinity, field.at("nodeAffinity"));
  for (const key of ["podAffinity", "podAntiAffinity"] as const) {
    eachItem(affinity[key]?.[REQUIRED], field.at(key).at(REQUIRED), validatePodTerm);
    eachItem(affinity[key]?.[PREFERRED], field.at(key).at(PREFERRED), ({ weight, podAffinityTerm }, at) => {
      validateRange(weight, 1, 100, at.at("weight"));
      validatePodTerm(podAffinityTerm, at.at("podAffinityTerm"));
    });
  }
}

function validateNodeAffinity(affinity: NodeAffinity, field: Field): void {
  if (affinity[REQUIRED]) validateNodeSelector(affinity[REQUIRED], field.at(REQUIRED));
  eachItem(affinity[PREFERRED], field.at(PREFERRED), ({ weight, preference }, at) => {
    validateRange(weight, 1, 100, at.at("weight"));
    validateNodeTerm(preference, at.at("preference"));
  });
}

export function validateNodeSelector(selector: Partial<NodeSelector>, field: Field): void {
  const terms = field.at("nodeSelectorTerms");
  if (!selector.nodeSelectorTerms?.length) terms.required("must have at least one term");
  eachItem(selector.nodeSelectorTerms, terms, (term, at) => {
    validateNodeTerm(term, at);
    // A preference may name a value that no label can have. A requirement may not.
    eachItem(term.matchExpressions, at.at("matchExpressions"), ({ values }, expression) =>
      eachItem(values, expression.at("values"), (value, item) => item.check(value, checkLabelValue)),
    );
  });
}

function validateNodeTerm({ matchExpressions, matchFields }: NodeSelectorTerm, field: Field): void {
  eachItem(matchExpressions, field.at("matchExpressions"), validateNodeLabelRequirement);
  eachItem(matchFields, field.at("matchFields"), validateNodeFieldRequirement);
}

function validateNodeLabelRequirement(
  { key, operator, values = [] }: NodeSelectorRequirement,
  field: Field,
): void {
  switch (operator) {
    case "In":
    case "NotIn":
      if (values.length === 0) field.at("values").required(`the operator ${operator} needs values`);
      break;
    case "Exists":
    case "DoesNotExist":
      if (values.length > 0) field.at("values").forbidden(`the operator ${operator} takes no values`);
      break;
    case "Gt":
    case "Lt":
      if (values.length !== 1)
        field.at("values").required(`the operator ${operator} needs exactly one value`);
      break;
    default:
      field.at("operator").invalid(operator, "must be In, NotIn, Exists, DoesNotExist, Gt or Lt");
  }
  field.at("key").check(key, checkQualifiedName);
}

function validateNodeFieldRequirement(
  { key, operator, values = [] }: NodeSelectorRequirement,
  field: Field,
): void {
  if (operator !== "In" && operator !== "NotIn")
    field.at("operator").invalid(operator, "must be In or NotIn");
  else if (values.length !== 1) field.at("values").required("a field needs exactly one value");
  if (key !== "metadata.name") field.at("key").invalid(key, "must be metadata.name");
  else eachItem(values, field.at("values"), (name, at) => at.check(name, checkDnsSubdomain));
}

function validatePodTerm(term: PodAffinityTerm, field: Field): void {
  validateLabelSelector(term.labelSelector, field.at("labelSelector"));
  validateLabelSelector(term.namespaceSelector, field.at("namespaceSelector"));
  for (const name of term.namespaces ?? []) field.at("namespace").check(name, checkDnsLabel);
  validateLabelKeys(term, field);
  if (!term.topologyKey) field.at("topologyKey").required();
  field.at("topologyKey").check(term.topologyKey, checkQualifiedName);
}

export type KeyedSelector = Pick<PodAffinityTerm, "labelSelector" | "matchLabelKeys" | "mismatchLabelKeys">;

/** A pod's own values for these keys have been merged into the selector, so a key there twice was there before. */
export function validateLabelKeys(term: KeyedSelector, field: Field): void {
  const { labelSelector, matchLabelKeys, mismatchLabelKeys } = term;
  for (const list of ["matchLabelKeys", "mismatchLabelKeys"] as const) {
    if (term[list] && !labelSelector) field.at(list).forbidden("needs a labelSelector");
    else eachItem(term[list], field.at(list), (key, at) => at.check(key, checkQualifiedName));
  }
  if (!matchLabelKeys) return;
  const isRepeat = repeatFinder();
  const twice = new Set(
    requirementsOf(labelSelector ?? {})
      .map(({ key }) => key)
      .filter((key) => isRepeat(key)),
  );
  const mismatched = new Set(mismatchLabelKeys);
  matchLabelKeys.forEach((key, index) => {
    if (twice.has(key)) field.at(index).invalid(key, "is in both matchLabelKeys and labelSelector");
    if (mismatched.has(key)) field.at("matchLabelKeys").at(index).invalid(key, "is in mismatchLabelKeys too");
  });
}
