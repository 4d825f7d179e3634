// What Jobs and the templates of CronJobs have in common.
import { checkDnsSubdomain, type JobSpec, jsonEqual, type SyntaxCheck } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import {
  keysSet,
  requireText,
  validateLength,
  validateNotNegative,
  validateOneOf,
} from "../../validation/rules";
import { defaultTemplate, validateTemplate } from "../pod/template";
import { validateJobPolicies } from "./job-policies";

const COUNTS = [
  "parallelism",
  "completions",
  "activeDeadlineSeconds",
  "backoffLimit",
  "ttlSecondsAfterFinished",
  "backoffLimitPerIndex",
  "maxFailedIndexes",
] as const;
const MANAGER_LENGTH_MAX = 63;
// These keep the lists of indexes in the status to a size that can be stored.
const INDEXES_MAX = 100_000;
const INDEXES_OF_HUGE_JOB_MAX = 10_000;

const checkManager: SyntaxCheck = (name) => {
  const [, domain] = /^([^/]+)\/[-\w/.~%!$&'()*+,;=:]+$/.exec(name) ?? [];
  return domain ? checkDnsSubdomain(domain) : "must be a domain and a path, such as example.com/queue";
};

export function defaultJobSpec({ template, podFailurePolicy }: JobSpec): void {
  defaultTemplate(template);
  if (podFailurePolicy && jsonEqual(podFailurePolicy.rules, []))
    Object.assign(podFailurePolicy, { rules: null });
  for (const { onPodConditions = [] } of podFailurePolicy?.rules ?? []) {
    for (const pattern of onPodConditions) pattern.status ||= "True";
  }
}

export function validateJobSpec(spec: JobSpec, field: Field): void {
  const { managedBy, completionMode, template } = spec;
  for (const key of COUNTS) validateNotNegative(spec[key], field.at(key));
  if (managedBy !== undefined) requireText(managedBy, field.at("managedBy"), checkManager);
  validateLength(managedBy, MANAGER_LENGTH_MAX, field.at("managedBy"));
  if (spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined)
    field.at("backoffLimitPerIndex").required("maxFailedIndexes needs it");
  validateOneOf(completionMode, ["NonIndexed", "Indexed"], field.at("completionMode"));
  if (completionMode === "Indexed") validateIndexed(spec, field);
  if ((completionMode ?? "NonIndexed") === "NonIndexed") {
    for (const key of keysSet(spec, ["backoffLimitPerIndex", "maxFailedIndexes"]))
      field.at(key).invalid(spec[key], "needs the completionMode Indexed");
  }
  validateJobPolicies(spec, field);
  validateTemplate(template, field.at("template"));
  validateRestartPolicy(spec, field.at("template").at("spec").at("restartPolicy"));
}

function validateIndexed(spec: JobSpec, field: Field): void {
  const { completions, maxFailedIndexes, backoffLimitPerIndex } = spec;
  const limit = (key: "parallelism" | "maxFailedIndexes", max: number) => {
    if ((spec[key] ?? -Infinity) > max)
      field.at(key).invalid(spec[key], `must be no more than ${max} in this Job`);
  };
  if (completions === undefined) field.at("completions").required("an indexed Job needs it");
  const isHuge = (completions ?? 0) > INDEXES_MAX && backoffLimitPerIndex !== undefined;
  const indexesMax = isHuge ? INDEXES_OF_HUGE_JOB_MAX : INDEXES_MAX;
  limit("parallelism", indexesMax);
  limit("maxFailedIndexes", Math.min(indexesMax, completions ?? Infinity));
  if (isHuge && maxFailedIndexes === undefined)
    field.at("maxFailedIndexes").required(`a Job with over ${INDEXES_MAX} completions needs it`);
}

function validateRestartPolicy({ template, podFailurePolicy }: JobSpec, field: Field): void {
  const { restartPolicy } = template.spec;
  // Always is the default, so most likely it was left out.
  if (restartPolicy === "Always") field.required('valid values: "OnFailure", "Never"');
  else if (restartPolicy === "OnFailure" && podFailurePolicy)
    field.invalid(restartPolicy, "must be Never with a podFailurePolicy");
  else validateOneOf(restartPolicy, ["OnFailure", "Never"], field);
}
