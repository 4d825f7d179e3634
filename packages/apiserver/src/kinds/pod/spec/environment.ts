import {
  checkDnsSubdomain,
  type Container,
  type EnvFromSource,
  type EnvVar,
  syntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { eachItem, keysSet, requireText, validateText } from "../../../validation/rules";
import { checkDataKey } from "../../core/key-value-data";
import { ENV_FIELD_PATHS, validateFieldRef, validateResourceFieldRef } from "./downward-api";

const VALUE_SOURCES = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef"] as const;
const BULK_SOURCES = ["configMapRef", "secretRef"] as const;

const checkVariableName = syntaxCheck(/^[ -<>-~]+$/, Infinity, "must be printable ASCII without '='");

export function validateEnvironment({ env, envFrom }: Container, field: Field): void {
  eachItem(env, field.at("env"), validateVariable);
  eachItem(envFrom, field.at("envFrom"), (source, at) => {
    validateBulkSource(source, at);
    if (keysSet(source, BULK_SOURCES).length !== 1)
      field.at("envFrom").invalid("", `each needs exactly one of ${BULK_SOURCES.join(" and ")}`);
  });
}

function validateVariable({ name, value, valueFrom }: EnvVar, field: Field): void {
  requireText(name, field.at("name"), checkVariableName);
  if (!valueFrom) return;
  const from = field.at("valueFrom");
  const { fieldRef, resourceFieldRef } = valueFrom;
  if (fieldRef) validateFieldRef(fieldRef, ENV_FIELD_PATHS, from.at("fieldRef"));
  if (resourceFieldRef) validateResourceFieldRef(resourceFieldRef, from.at("resourceFieldRef"));
  for (const source of ["configMapKeyRef", "secretKeyRef"] as const) {
    const ref = valueFrom[source];
    if (!ref) continue;
    from
      .at(source)
      .at("name")
      .check(ref.name ?? "", checkDnsSubdomain);
    requireText(ref.key, from.at(source).at("key"), checkDataKey);
  }
  if (keysSet(valueFrom, VALUE_SOURCES).length !== 1)
    from.invalid("", `must have exactly one of ${VALUE_SOURCES.join(", ")}`);
  else if (value) from.invalid("", "cannot be given together with `value`");
}

function validateBulkSource(source: EnvFromSource, field: Field): void {
  validateText(source.prefix, field.at("prefix"), checkVariableName);
  for (const key of keysSet(source, BULK_SOURCES)) {
    // Kubernetes checks these as prefixes of names, which may end in a dash.
    requireText(source[key]?.name?.replace(/(?<=.)-$/, "a"), field.at(key).at("name"), checkDnsSubdomain);
  }
}
