import {
  checkDnsSubdomain,
  type ParamRef,
  type ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicyBindings,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { validateLabelSelector } from "../../validation/label-selector";
import { eachItem, repeatFinder, requireOneOf, requireText, validateOneOf } from "../../validation/rules";
import { ageColumn, formatSelector, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { setMatchDefaults, validateMatch } from "./matching";

export const policyBindingKind: Kind<ValidatingAdmissionPolicyBinding> = {
  resource: ValidatingAdmissionPolicyBindings,
  categories: ["api-extensions"],
  takesAnyFinalizer: true,
  updateNeedsVersion: true,

  setDefaults({ spec }) {
    if (spec.matchResources) setMatchDefaults(spec.matchResources);
  },
  validate({ spec: { policyName, paramRef, matchResources, validationActions = [] } }, root) {
    const field = root.at("spec");
    requireText(policyName, field.at("policyName"), checkDnsSubdomain);
    if (paramRef) validateParamRef(paramRef, field.at("paramRef"));
    if (matchResources) validateMatch(matchResources, field.at("matchResources"));
    validateActions(validationActions, field.at("validationActions"));
  },
  desiredState: ({ spec }) => spec,

  columns: [
    nameColumn,
    {
      name: "PolicyName",
      description: "The policy that it puts in force.",
      cell: ({ spec }) => spec.policyName ?? "",
    },
    {
      name: "ParamRef",
      description: "The policy's parameters.",
      cell: ({ spec }) => paramCell(spec.paramRef),
    },
    ageColumn,
  ],
};

function paramCell({ namespace = "*", name, selector }: ParamRef = {}): string {
  if (name) return `${namespace}/${name}`;
  return selector ? formatSelector(selector) : "<unset>";
}

function validateParamRef({ name, selector, parameterNotFoundAction }: ParamRef, field: Field): void {
  if (name && /^\.\.?$|[/%]/.test(name)) field.at("name").invalid(name, "can't be the name of an object");
  if (name && selector)
    for (const key of ["name", "selector"]) field.at(key).forbidden("name and selector exclude each other");
  if (!name && !selector) field.required("one of name and selector is needed");
  validateLabelSelector(selector, field.at("labelSelector"));
  requireOneOf(parameterNotFoundAction, ["Deny", "Allow"], field.at("parameterNotFoundAction"));
}

function validateActions(actions: readonly string[], field: Field): void {
  const isRepeat = repeatFinder();
  eachItem(actions, field, (action, at) => {
    validateOneOf(action, ["Audit", "Deny", "Warn"], at);
    if (isRepeat(action)) at.duplicate(action);
  });
  if (actions.length === 0) field.required();
  if (actions.includes("Deny") && actions.includes("Warn"))
    field.invalid(actions, "Deny and Warn exclude each other");
}
