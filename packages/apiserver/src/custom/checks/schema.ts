// Whether a CRD's schema can be used: its keywords, its structure, its defaults and its rules, in that order.
import { isJsonObject, type JSONSchemaProps } from "@reddwarf/core";
import type { Allowance } from "../../cel/allowance";
import { NormalizeError } from "../../schema/normalize";
import type { Field } from "../../validation/field";
import { rootNode, type SchemaNode } from "../schema/node";
import { prune } from "../schema/prune";
import { validateEmbedded } from "./embedded";
import { validateKeywords } from "./keywords";
import type { Patterns } from "./patterns";
import { RuleRunner } from "./run-rules";
import { RuleReview } from "./review-rules";
import { validateStructure } from "./structure";
import { ValueValidator } from "./values";

/** A status is checked apart from the rest of its object, which these keywords would tie it to. */
const NOT_AT_ROOT_WITH_STATUS = [
  ...[
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "enum",
    "default",
    "nullable",
    "minProperties",
    "maxProperties",
    "additionalProperties",
  ],
  ...["embedded-resource", "int-or-string", "list-type", "list-map-keys", "map-type"].map(
    (name) => `x-kubernetes-${name}`,
  ),
];

export function validateSchema(
  schema: JSONSchemaProps,
  hasStatus: boolean,
  patterns: Patterns,
  allowance: Allowance,
  field: Field,
): void {
  const problemsBefore = field.problemCount;
  const barred = hasStatus && NOT_AT_ROOT_WITH_STATUS.find((key) => key in schema);
  if (barred)
    field.invalid(barred, "is not allowed at the root of the schema if the status subresource is enabled");
  if (schema.nullable) field.at("nullable").forbidden("nullable cannot be true at the root");
  if (!validateKeywords(schema, field)) return;

  const root = rootNode(schema);
  const structural = field.trial((at) =>
    validateStructure(root, (pattern) => patterns.problemWith(pattern, allowance), at),
  );
  field.accept(structural);
  if (structural.length > 0) return;
  const rules = field.trial((at) => new RuleReview(allowance).review(root, at));
  validateDefaults(root, field, {
    values: new ValueValidator(patterns, allowance, field.root),
    rules: rules.length === 0 ? new RuleRunner(allowance) : undefined,
  });
  if (field.problemCount === problemsBefore) field.accept(rules);
}

interface Judges {
  readonly values: ValueValidator;
  readonly rules: RuleRunner | undefined;
}

function validateDefaults(node: SchemaNode, field: Field, judges: Judges, isInMetadata = false): void {
  if (!node.hasDefaults) return;
  const { default: value } = node.schema;
  if (value !== undefined) {
    const at = field.at("default");
    const problemsBefore = field.problemCount;
    const problem = isInMetadata ? undefined : whyNotPruned(node);
    if (problem) at.invalid(value, problem);
    else judges.values.validate(node, value, undefined, at);
    if (isJsonObject(value) && node.isResource && !node.schema["x-kubernetes-embedded-resource"])
      validateEmbedded(value, at);
    if (field.problemCount === problemsBefore) judges.rules?.run(node, value, undefined, at);
  }
  for (const [key, child] of node.properties)
    validateDefaults(
      child,
      field.at("properties").key(key),
      judges,
      isInMetadata || (node.isResource && key === "metadata"),
    );
  if (node.item) validateDefaults(node.item, field.at("items"), judges, isInMetadata);
}

function whyNotPruned(node: SchemaNode): string | undefined {
  try {
    const [unknown] = prune(node, node.schema.default ?? null).unknownFields;
    return unknown && `must not have unknown fields, but has ${unknown}`;
  } catch (error) {
    if (error instanceof NormalizeError) return error.message;
    throw error;
  }
}
