// The rules by which a Job fails or succeeds early.
import {
  allContainers,
  checkQualifiedName,
  type JobSpec,
  type PodFailurePolicyOnExitCodesRequirement,
  type PodFailurePolicyRule,
  type SuccessPolicyRule,
  countIndexes,
  parseIndexes,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import {
  eachItem,
  repeatFinder,
  requireKeys,
  requireOneOf,
  validateCount,
  validateLength,
  validateNotNegative,
} from "../../validation/rules";
import { INDEXES_RULE } from "./indexes";

const RULES_MAX = 20;
const PATTERNS_MAX = 20;
const EXIT_CODES_MAX = 255;
const INDEXES_BYTES_MAX = 64 * 1024;

export function validateJobPolicies(spec: JobSpec, field: Field): void {
  const { podFailurePolicy, successPolicy, podReplacementPolicy } = spec;
  const failureRules = field.at("podFailurePolicy").at("rules");
  const failing = podFailurePolicy?.rules ?? [];
  validateCount(failing, RULES_MAX, failureRules);
  eachItem(failing.slice(0, RULES_MAX), failureRules, (rule, at) => validateFailureRule(rule, spec, at));
  if (podReplacementPolicy !== undefined) {
    const allowed = podFailurePolicy ? ["Failed"] : ["Failed", "TerminatingOrFailed"];
    if (!allowed.includes(podReplacementPolicy))
      field.at("podReplacementPolicy").notSupported(podReplacementPolicy, allowed);
  }

  if (!successPolicy) return;
  if (spec.completionMode !== "Indexed") {
    field.at("successPolicy").invalid(successPolicy, "needs the completionMode Indexed");
    return;
  }
  const successRules = field.at("successPolicy").at("rules");
  requireKeys(successPolicy, ["rules"], field.at("successPolicy"));
  validateCount(successPolicy.rules, RULES_MAX, successRules);
  eachItem(successPolicy.rules, successRules, (rule, at) =>
    validateSuccessRule(rule, spec.completions ?? 0, at),
  );
}

function validateFailureRule(
  { action, onExitCodes, onPodConditions }: PodFailurePolicyRule,
  spec: JobSpec,
  field: Field,
): void {
  requireOneOf(action, ["Count", "FailIndex", "FailJob", "Ignore"], field.at("action"));
  if (action === "FailIndex" && spec.backoffLimitPerIndex === undefined)
    field.at("action").invalid(action, "needs backoffLimitPerIndex");
  if (onExitCodes) validateExitCodes(onExitCodes, spec, field.at("onExitCodes"));
  validateCount(onPodConditions, PATTERNS_MAX, field.at("onPodConditions"));
  eachItem(onPodConditions, field.at("onPodConditions"), ({ type, status }, at) => {
    at.at("type").check(type, checkQualifiedName);
    requireOneOf(status, ["False", "True", "Unknown"], at.at("status"));
  });
  if (Boolean(onExitCodes) === Boolean(onPodConditions?.length))
    field.invalid(action, "needs exactly one of onExitCodes and onPodConditions");
}

function validateExitCodes(
  requirement: PodFailurePolicyOnExitCodesRequirement,
  { template }: JobSpec,
  field: Field,
): void {
  const { containerName, operator } = requirement;
  const values = Array.isArray(requirement.values) ? requirement.values : [];
  requireOneOf(operator, ["In", "NotIn"], field.at("operator"));
  if (
    containerName !== undefined &&
    !allContainers(template.spec).some(({ name }) => name === containerName)
  ) {
    field.at("containerName").invalid(containerName, "must name a container of the template");
  }
  const list = field.at("values");
  if (values.length === 0) list.invalid(values, "must have at least one exit code");
  validateCount(values, EXIT_CODES_MAX, list);
  const isRepeat = repeatFinder();
  eachItem(values, list, (code, at) => {
    if (code === 0 && operator === "In") at.invalid(code, "0 is not a failure");
    if (isRepeat(code)) at.duplicate(code);
  });
  if (values.some((code, index) => code < (values[index - 1] ?? code)))
    list.invalid(values, "must be in rising order");
}

function validateSuccessRule(
  { succeededIndexes, succeededCount }: SuccessPolicyRule,
  completions: number,
  field: Field,
): void {
  if (succeededIndexes === undefined && succeededCount === undefined)
    field.required("needs succeededIndexes or succeededCount");
  let countMax = completions;
  if (succeededIndexes !== undefined) {
    const ranges = parseIndexes(succeededIndexes, completions);
    validateLength(succeededIndexes, INDEXES_BYTES_MAX, field.at("succeededIndexes"));
    if (!ranges) field.at("succeededIndexes").invalid(succeededIndexes, INDEXES_RULE);
    countMax = countIndexes(ranges ?? []);
  }
  validateNotNegative(succeededCount, field.at("succeededCount"));
  if (succeededCount !== undefined && succeededCount > countMax)
    field
      .at("succeededCount")
      .invalid(succeededCount, `must be no more than the ${countMax} indexes that can succeed`);
}
