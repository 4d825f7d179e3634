import {
  checkDnsLabel,
  type CrossVersionObjectReference,
  type HorizontalPodAutoscaler,
  type HPAScalingRules,
  type MetricSpec,
  type MetricTarget,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkPathSegment } from "../../validation/metadata";
import { checkContainerResourceName } from "../../validation/resource-lists";
import {
  eachItem,
  requireText,
  validateRange,
  validateOneOf,
  validatePositive,
} from "../../validation/rules";
import { METRIC_SOURCES, type SourceName, sourceNameOf } from "./metrics";

const WINDOW_SECONDS_MAX = 3600;
const PERIOD_SECONDS_MAX = 1800;

export function validateAutoscaler({ spec }: HorizontalPodAutoscaler, root: Field): void {
  const { minReplicas = 1, maxReplicas, scaleTargetRef, metrics = [], behavior } = spec;
  const field = root.at("spec");
  validatePositive(minReplicas, field.at("minReplicas"));
  validatePositive(maxReplicas, field.at("maxReplicas"));
  if (maxReplicas < minReplicas)
    field.at("maxReplicas").invalid(maxReplicas, "must be greater than or equal to `minReplicas`");
  validateReference(scaleTargetRef, field.at("scaleTargetRef"));
  if (scaleTargetRef.kind !== "ReplicationController" && !/^[^/]+\//.test(scaleTargetRef.apiVersion ?? "")) {
    field
      .at("scaleTargetRef")
      .at("apiVersion")
      .invalid(scaleTargetRef.apiVersion ?? "", "must name an API group");
  }
  eachItem(metrics, field.at("metrics"), validateMetric);
  if (minReplicas === 0 && !metrics.some(({ type }) => type === "Object" || type === "External")) {
    field.at("metrics").forbidden("scaling to zero needs an Object or External metric");
  }
  for (const key of ["scaleUp", "scaleDown"] as const) {
    if (behavior?.[key]) validateRules(behavior[key], field.at("behavior").at(key));
  }
}

function validateReference({ kind, name, apiVersion = "" }: CrossVersionObjectReference, field: Field): void {
  requireText(kind, field.at("kind"), checkPathSegment);
  requireText(name, field.at("name"), checkPathSegment);
  if (apiVersion.split("/").length > 2)
    field.at("apiVersion").invalid(apiVersion, "must be a version, or a group and a version");
}

function validateMetric(metric: MetricSpec, field: Field): void {
  if (!metric.type) field.at("type").required();
  validateOneOf(metric.type, Object.keys(METRIC_SOURCES), field.at("type"));
  const present = (["object", "external", "pods", "resource", "containerResource"] as const).filter(
    (name) => metric[name],
  );
  if (present[0]) validateSource(metric, present[0], field.at(present[0]));
  const expected = sourceNameOf(metric);
  if (expected && !metric[expected]) field.at(expected).required(`the type is ${metric.type}`);
  if (present.length === 1) return;
  for (const name of present)
    if (name !== expected) field.at(name).forbidden("only the source that `type` names may be set");
}

function validateSource(metric: MetricSpec, name: SourceName, field: Field): void {
  const source = metric[name];
  if (!source) return;
  const { value, averageValue, averageUtilization } = source.target;
  const target = field.at("target");
  validateTarget(source.target, target);
  if ("metric" in source) requireText(source.metric.name, field.at("metric").at("name"), checkPathSegment);
  if ("describedObject" in source) validateReference(source.describedObject, field.at("describedObject"));
  if ("container" in source) requireText(source.container, field.at("container"), checkDnsLabel);
  if ("name" in source) {
    requireText(
      source.name,
      field.at("name"),
      "container" in source ? checkContainerResourceName : undefined,
    );
    if ((averageUtilization ?? averageValue) === undefined)
      target.at("averageUtilization").required("this or averageValue");
    if (averageUtilization !== undefined && averageValue)
      target.at("averageValue").forbidden("may not be set with averageUtilization");
  } else if (!averageValue && (name === "pods" || !value)) {
    target.at("averageValue").required(name === "pods" ? undefined : "this or value");
  } else if (name === "external" && value && averageValue) {
    target.at("value").forbidden("may not be set with averageValue");
  }
}

function validateTarget(target: MetricTarget, field: Field): void {
  if (!target.type) field.at("type").required();
  if (!["Utilization", "Value", "AverageValue"].includes(target.type)) {
    field.at("type").invalid(target.type, "must be Utilization, Value or AverageValue");
  }
  for (const key of ["value", "averageValue", "averageUtilization"] as const)
    validatePositive(target[key], field.at(key));
}

function validateRules(
  { stabilizationWindowSeconds: window = 0, selectPolicy, policies }: HPAScalingRules,
  field: Field,
): void {
  validateRange(window, 0, WINDOW_SECONDS_MAX, field.at("stabilizationWindowSeconds"));
  validateOneOf(selectPolicy, ["Disabled", "Max", "Min"], field.at("selectPolicy"));
  eachItem(policies, field.at("policies"), ({ type, value, periodSeconds }, item) => {
    validateOneOf(type, ["Percent", "Pods"], item.at("type"));
    validatePositive(value, item.at("value"));
    validateRange(periodSeconds, 1, PERIOD_SECONDS_MAX, item.at("periodSeconds"));
  });
}
