import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkQualifiedName,
  type ParamKind,
  ValidatingAdmissionPolicies,
  type ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicySpec,
} from "@reddwarf/core";
import { CompiledPolicy } from "../../admission/hooks/policy";
import { loadedCel } from "../../cel/load";
import type { Field } from "../../validation/field";
import {
  eachItem,
  repeatFinder,
  requireText,
  validateConditions,
  validateCount,
  validateOneOf,
} from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import { ALL_METADATA, type Kind } from "../kind";
import {
  FAILURE_POLICIES,
  setMatchDefaults,
  validateExpression,
  validateMatch,
  validateMatchConditions,
  withCel,
} from "./matching";

/** By the reasons that a validation may give. */
export const DENIAL_CODES: Readonly<Record<string, number>> = {
  Forbidden: 403,
  Invalid: 422,
  RequestEntityTooLarge: 413,
};
const ANNOTATIONS_MAX = 20;

export const policyKind: Kind<ValidatingAdmissionPolicy> = {
  resource: ValidatingAdmissionPolicies,
  categories: ["api-extensions"],
  takesAnyFinalizer: true,
  updateNeedsVersion: true,
  aroundWrite: withCel,

  setDefaults({ spec }) {
    spec.failurePolicy ??= "Fail";
    if (spec.matchConstraints) setMatchDefaults(spec.matchConstraints);
  },
  validate({ spec }, root) {
    const field = root.at("spec");
    const { matchConstraints, paramKind } = spec;
    validateOneOf(spec.failurePolicy, FAILURE_POLICIES, field.at("failurePolicy"));
    if (paramKind) validateParamKind(paramKind, field.at("paramKind"));
    if (matchConstraints) validateMatch(matchConstraints, field.at("matchConstraints"));
    else field.at("matchConstraints").required();
    if (matchConstraints && !matchConstraints.resourceRules)
      field.at("matchConstraints").at("resourceRules").required();
    validateExpressions(spec, field);
  },
  desiredState: ({ spec }) => spec,
  status: {
    keptMetadata: ALL_METADATA,
    validate: ({ status }, _old, root) =>
      validateConditions(status.conditions, root.at("status").at("conditions")),
  },

  columns: [
    nameColumn,
    {
      name: "Validations",
      type: "integer",
      description: "How many it has.",
      cell: ({ spec }) => spec.validations?.length ?? 0,
    },
    {
      name: "ParamKind",
      description: "The kind of its parameters.",
      cell: ({ spec: { paramKind } }) =>
        paramKind ? `${paramKind.apiVersion ?? ""}/${paramKind.kind ?? ""}` : "<unset>",
    },
    ageColumn,
  ],
};

function validateParamKind({ apiVersion, kind }: ParamKind, field: Field): void {
  requireText(apiVersion, field.at("apiVersion"), (text) => {
    const [version = "", group, ...more] = text.split("/").reverse();
    if (more.length > 0) return "must be GROUP/VERSION, or VERSION";
    return checkDnsLabel(version) ?? (group ? checkDnsSubdomain(group) : undefined);
  });
  requireText(kind, field.at("kind"), (text) => checkDnsLabel(text.toLowerCase()));
}

function validateExpressions(spec: ValidatingAdmissionPolicySpec, root: Field): void {
  const { conditions, variables, validations, annotations } = new CompiledPolicy(
    spec,
    new (loadedCel().Allowance)(),
  );
  validateMatchConditions(spec.matchConditions, conditions, root.at("matchConditions"));
  eachItem(spec.variables, root.at("variables"), ({ name }, field, index) => {
    requireText(name, field.at("name"), (text) =>
      /^[a-z_]\w*$/i.test(text) ? undefined : "must be a CEL identifier",
    );
    validateExpression(variables.expressions[index], field.at("expression"));
  });
  if (validations.length + annotations.length === 0) {
    for (const key of ["validations", "auditAnnotations"])
      root.at(key).required("one of validations and auditAnnotations is needed");
  }
  eachItem(
    validations,
    root.at("validations"),
    ({ spec: { message: text, reason }, test, message }, field) => {
      validateExpression(test, field.at("expression"));
      if (message) validateExpression(message, field.at("messageExpression"));
      if (text && !/^[^\n]+$/.test(text.trim()))
        field.at("message").invalid(text, "must be one line of text");
      validateOneOf(reason, Object.keys(DENIAL_CODES), field.at("reason"));
    },
  );
  validateCount(annotations, ANNOTATIONS_MAX, root.at("auditAnnotations"));
  const isRepeat = repeatFinder();
  eachItem(annotations, root.at("auditAnnotations"), ({ key, value }, field) => {
    field.at("key").check(`policy/${key}`, checkQualifiedName);
    if (isRepeat(key)) field.at("key").duplicate(key);
    validateExpression(value, field.at("valueExpression"));
    if (!["string", "null_type", "dyn"].includes(value.type.name))
      field.at("valueExpression").invalid(value.source, "must evaluate to a string or null");
  });
}
