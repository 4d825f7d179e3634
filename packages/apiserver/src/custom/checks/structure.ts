// A schema is structural if it gives every value a type outside of allOf, anyOf, oneOf and not, which only add checks.
import { jsonEqual, type JSONSchemaProps, type SyntaxCheck } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { childOf, RESOURCE_FIELDS, type SchemaNode } from "../schema/node";
import { branchesOf, demand } from "./keywords";

const INT_OR_STRING = [{ type: "integer" }, { type: "string" }];
const NOT_IN_BRANCHES = [
  ...["type", "additionalProperties", "default", "title", "description", "nullable"],
  ...[
    "preserve-unknown-fields",
    "embedded-resource",
    "int-or-string",
    "list-type",
    "list-map-keys",
    "map-type",
    "validations",
  ].map((name) => `x-kubernetes-${name}`),
];

export function validateStructure(root: SchemaNode, checkPattern: SyntaxCheck, rootField: Field): void {
  function validatePattern({ pattern }: JSONSchemaProps, field: Field): void {
    if (pattern) field.at("pattern").check(pattern, checkPattern);
  }

  function visit(node: SchemaNode, field: Field): void {
    const { schema } = node;
    validateTyping(node, field);
    validatePattern(schema, field);
    if (node.isResource) validateResource(node, field);
    for (const [branch, at] of branchesOf(withoutUnion(schema), field)) visitBranch(branch, at);
    for (const [key, child] of node.properties) visit(child, field.at("properties").key(key));
    if (node.entry && typeof schema.additionalProperties === "object")
      visit(node.entry, field.at("additionalProperties"));
    if (node.item) visit(node.item, field.at("items"));
  }

  function visitBranch(branch: JSONSchemaProps, field: Field): void {
    for (const key of NOT_IN_BRANCHES)
      if (key in branch) field.at(key).forbidden("must be empty to be structural");
    validatePattern(branch, field);
    for (const [key, child] of Object.entries(branch.properties ?? {})) {
      if (key === "metadata")
        field.at("properties").key(key).forbidden("must not be specified in a nested context");
      visitBranch(child, field.at("properties").key(key));
    }
    if (branch.items) visitBranch(branch.items, field.at("items"));
    for (const [inner, at] of branchesOf(branch, field)) visitBranch(inner, at);
  }

  visit(root, rootField);
  validateRootMetadata(root, rootField);
  for (const [branch, at] of branchesOf(root.schema, rootField)) validateCovered(root, rootField, branch, at);
}

/** The one type that alternatives may state is "integer or string", by itself or first in an allOf. */
function withoutUnion(schema: JSONSchemaProps): JSONSchemaProps {
  const without = (part: JSONSchemaProps) =>
    jsonEqual(part.anyOf, INT_OR_STRING) ? { ...part, anyOf: undefined } : part;
  return {
    ...without(schema),
    allOf: schema.allOf?.map((branch, index) => (index === 0 ? without(branch) : branch)),
  };
}

function validateTyping({ schema, keepsUnknown, item }: SchemaNode, field: Field): void {
  const isEmbedded = schema["x-kubernetes-embedded-resource"];
  const isIntOrString = schema["x-kubernetes-int-or-string"];
  if (schema.type === "array" && !item) field.at("items").required("must be specified");
  for (const key of ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"] as const)
    if (isIntOrString && schema[key])
      field.at(key).invalid(true, "must be false if x-kubernetes-int-or-string is true");
  if (!isEmbedded && !schema.type && !isIntOrString && !keepsUnknown)
    field.at("type").required("must not be empty to be structural");
  if (isEmbedded && !keepsUnknown && !schema.properties)
    field
      .at("properties")
      .required("must not be empty in an embedded resource without x-kubernetes-preserve-unknown-fields");
}

function validateResource({ schema, properties }: SchemaNode, field: Field): void {
  const when = "at the root and in an embedded resource";
  if (schema.type ?? schema["x-kubernetes-embedded-resource"])
    demand(schema.type, "object", field.at("type"), when);
  if ("additionalProperties" in schema)
    field.at("additionalProperties").forbidden(`must not be used ${when}`);
  for (const key of RESOURCE_FIELDS) {
    const wanted = key === "metadata" ? "object" : "string";
    const { type = "" } = properties.get(key)?.schema ?? { type: wanted };
    if (type !== wanted) field.at("properties").key(key).at("type").invalid(type, `must be ${wanted}`);
  }
}

function validateRootMetadata({ properties: fields }: SchemaNode, field: Field): void {
  const { type: _type, default: _default, properties = {}, ...rest } = fields.get("metadata")?.schema ?? {};
  if (
    Object.keys(rest).length > 0 ||
    Object.keys(properties).some((key) => key !== "name" && key !== "generateName")
  )
    field
      .at("properties")
      .key("metadata")
      .forbidden("must not specify anything other than name and generateName");
}

/** A field that only an alternative names would be pruned before it is checked. */
function validateCovered(
  node: SchemaNode | undefined,
  field: Field,
  branch: JSONSchemaProps,
  branchField: Field,
): void {
  if (!node) {
    field.required(`because it is defined in ${branchField.path}`);
    return;
  }
  for (const [key, child] of Object.entries(branch.properties ?? {}))
    validateCovered(
      childOf(node, key),
      field.at("properties").key(key),
      child,
      branchField.at("properties").key(key),
    );
  if (branch.items) validateCovered(node.item, field.at("items"), branch.items, branchField.at("items"));
  for (const [inner, at] of branchesOf(branch, branchField)) validateCovered(node, field, inner, at);
}
