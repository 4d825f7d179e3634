import {
  checkDnsSubdomain,
  checkLabelValue,
  checkQualifiedName,
  type PodSpec,
  type Toleration,
  type TopologySpreadConstraint,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { validateLabelSelector } from "../../../validation/label-selector";
import { validateLabels } from "../../../validation/metadata";
import { eachItem, repeatFinder, requireOneOf, validateOneOf, validateText } from "../../../validation/rules";
import { validateAffinity, validateLabelKeys } from "./affinity";

export function validateScheduling(spec: PodSpec, field: Field): void {
  validateText(spec.nodeName, field.at("nodeName"), checkDnsSubdomain);
  validateText(spec.priorityClassName, field.at("priorityClassName"), checkDnsSubdomain);
  if (spec.preemptionPolicy !== undefined)
    requireOneOf(spec.preemptionPolicy, ["PreemptLowerPriority", "Never"], field.at("preemptionPolicy"));
  validateLabels(spec.nodeSelector, field.at("nodeSelector"));
  eachItem(spec.tolerations, field.at("tolerations"), validateToleration);
  if (spec.affinity) validateAffinity(spec.affinity, field.at("affinity"));
  if (spec.topologySpreadConstraints)
    validateSpreads(spec.topologySpreadConstraints, field.at("topologySpreadConstraints"));
  const isRepeat = repeatFinder();
  eachItem(spec.schedulingGates, field.at("schedulingGates"), ({ name }, at) => {
    at.check(name, checkQualifiedName);
    if (isRepeat(name)) at.duplicate(name);
  });
}

export function validateToleration(toleration: Toleration, field: Field): void {
  const { key, operator = "Equal", value = "", effect, tolerationSeconds } = toleration;
  const at = field.at("operator");
  validateText(key, field.at("key"), checkQualifiedName);
  if (!key && operator !== "Exists") at.invalid(operator, "must be Exists when there is no key");
  validateOneOf(operator, ["Equal", "Exists"], at);
  if (operator === "Equal") at.check(value, checkLabelValue);
  if (operator === "Exists" && value) at.invalid(value, "Exists takes no value");
  validateOneOf(effect, ["NoSchedule", "PreferNoSchedule", "NoExecute"], field.at("effect"));
  if (tolerationSeconds !== undefined && effect !== "NoExecute")
    field.at("effect").invalid(effect ?? "", "must be NoExecute when tolerationSeconds is set");
}

function validateSpreads(constraints: readonly TopologySpreadConstraint[], field: Field): void {
  const identity = ({ topologyKey, whenUnsatisfiable }: TopologySpreadConstraint) =>
    `{${topologyKey}, ${whenUnsatisfiable}}`;
  const lastIndexes = new Map(constraints.map((constraint, index) => [identity(constraint), index]));
  eachItem(constraints, field, (constraint, at, index) => {
    validateSpread(constraint, at);
    if (lastIndexes.get(identity(constraint)) !== index)
      at.at("{topologyKey, whenUnsatisfiable}").duplicate(identity(constraint));
  });
}

function validateSpread(constraint: TopologySpreadConstraint, field: Field): void {
  const { maxSkew, topologyKey, whenUnsatisfiable, minDomains, labelSelector } = constraint;
  if (maxSkew <= 0) field.at("maxSkew").invalid(maxSkew, "must be greater than 0");
  if (!topologyKey) field.at("topologyKey").required();
  validateOneOf(whenUnsatisfiable, ["DoNotSchedule", "ScheduleAnyway"], field.at("whenUnsatisfiable"));
  if (minDomains !== undefined && (minDomains <= 0 || whenUnsatisfiable !== "DoNotSchedule")) {
    field.at("minDomains").invalid(minDomains, "must be greater than 0, and is only for DoNotSchedule");
  }
  for (const key of ["nodeAffinityPolicy", "nodeTaintsPolicy"] as const)
    validateOneOf(constraint[key], ["Honor", "Ignore"], field.at(key));
  validateLabelKeys(constraint, field);
  validateLabelSelector(labelSelector, field.at("labelSelector"));
}
