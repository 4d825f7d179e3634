import { checkQualifiedName, type ObjectFieldSelector, type ResourceFieldSelector } from "@reddwarf/core";
import type { Field } from "../../../validation/field";

const IDENTITY = ["metadata.name", "metadata.namespace", "metadata.uid"];
export const FILE_FIELD_PATHS = ["metadata.annotations", "metadata.labels", ...IDENTITY];
export const ENV_FIELD_PATHS = [
  ...IDENTITY,
  "spec.nodeName",
  "spec.serviceAccountName",
  "status.hostIP",
  "status.hostIPs",
  "status.podIP",
  "status.podIPs",
];
/** Naming one of these in the wrong place is "unsupported". Any other path is "invalid". */
const KNOWN_PATHS = [
  ...FILE_FIELD_PATHS,
  ...ENV_FIELD_PATHS,
  "spec.restartPolicy",
  "spec.schedulerName",
  "status.phase",
];
const MAP_ENTRY = /^metadata\.(labels|annotations)\['(.*)'\]$/s;

const RESOURCE = /^(?:limits|requests)\.(cpu$|memory$|ephemeral-storage$|hugepages-)/;
const RESOURCES = ["limits", "requests"].flatMap((side) =>
  ["cpu", "ephemeral-storage", "memory"].map((name) => `${side}.${name}`),
);
const CPU_DIVISORS = ["1m", "1"];
const SIZE_DIVISORS = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

export function validateFieldRef(
  { apiVersion, fieldPath }: ObjectFieldSelector,
  allowed: readonly string[],
  field: Field,
): void {
  if (!fieldPath) {
    field.at("fieldPath").required();
    return;
  }
  if (apiVersion !== "v1") {
    field.at("fieldPath").invalid(fieldPath, "pods have only the apiVersion v1");
    return;
  }
  const [, map, key = ""] = MAP_ENTRY.exec(fieldPath) ?? [];
  if (map) {
    field.check(map === "annotations" ? key.toLowerCase() : key, checkQualifiedName);
    return;
  }
  const path = fieldPath === "spec.host" ? "spec.nodeName" : fieldPath;
  if (allowed.includes(path)) return;
  if (KNOWN_PATHS.includes(path)) field.at("fieldPath").notSupported(path, allowed);
  else field.at("fieldPath").invalid(path, `must be one of ${allowed.join(", ")}, or a label or annotation`);
}

export function validateResourceFieldRef(
  { resource, divisor = "0" }: ResourceFieldSelector,
  field: Field,
): void {
  if (!resource) {
    field.at("resource").required();
    return;
  }
  const name = RESOURCE.exec(resource)?.[1];
  if (!name) {
    field.at("resource").notSupported(resource, RESOURCES);
    return;
  }
  const divisors = name === "cpu" ? CPU_DIVISORS : SIZE_DIVISORS;
  if (divisor !== "0" && !divisors.includes(divisor))
    field.at("divisor").invalid(divisor, `must be one of ${divisors.join(", ")}`);
}
