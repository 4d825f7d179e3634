// What each place in a schema may say, wherever it stands.
import { getOwn, type JSONSchemaProps } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem, validateOneOf } from "../../validation/rules";
import { RESOURCE_FIELDS } from "../schema/node";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED = [
  "id",

  "$ref",
  "additionalItems",
  "patternProperties",
  "definitions",
  "dependencies",
] as const;
const REASONS = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const [LIST_TYPE, LIST_KEYS, MAP_TYPE] = [
  "x-kubernetes-list-type",
  "x-kubernetes-list-map-keys",
  "x-kubernetes-map-type",
] as const;

/** The schemas that a value must, may or must not match beside its own, each with its place. */
export function branchesOf(schema: JSONSchemaProps, field: Field): [JSONSchemaProps, Field][] {
  const listed = (["allOf", "anyOf", "oneOf"] as const).flatMap(
    (key) =>
      schema[key]?.map((branch, index): [JSONSchemaProps, Field] => [branch, field.at(key).at(index)]) ?? [],
  );
  return schema.not ? [...listed, [schema.not, field.at("not")]] : listed;
}

/** Returns false if it has keywords that no structural schema has, so that nothing more can be said of it. */
export function validateKeywords(root: JSONSchemaProps, rootField: Field): boolean {
  let isReadable = true;

  function visit(
    schema: JSONSchemaProps,
    field: Field,
    within: "root" | "root's metadata" | "metadata" | undefined,
  ): void {
    const { properties = {}, additionalProperties: others, items } = schema;
    const unsupported = [
      ...UNSUPPORTED.filter((key) => key in schema),
      ...(Array.isArray(items) ? ["items"] : []),
    ];
    for (const key of unsupported)
      field.at(key).forbidden(key === "items" ? "must be a schema, not a list" : `${key} is not supported`);
    if (unsupported.length > 0 || schema["x-kubernetes-preserve-unknown-fields"] === false)
      isReadable = false;
    if (schema.$schema) {
      rootField.invalid("", "$schema is not supported");
      isReadable = false;
    }
    validateOwn(schema, field);
    const inherited = within === "root" ? undefined : within;
    if (within === "root's metadata" && "default" in schema)
      field.at("default").forbidden("must not be set in top-level apiVersion, kind or metadata");
    if (inherited && schema["x-kubernetes-embedded-resource"])
      field.at("x-kubernetes-embedded-resource").forbidden("must not be used inside of resource meta");

    const ofResource =
      within === "root"
        ? "root's metadata"
        : schema["x-kubernetes-embedded-resource"]
          ? "metadata"
          : undefined;
    for (const [key, child] of Object.entries(properties))
      visit(
        child,
        field.at("properties").key(key),
        inherited ?? (RESOURCE_FIELDS.includes(key) ? ofResource : undefined),
      );
    if (typeof others === "object") visit(others, field.at("additionalProperties"), inherited);
    if (items && !Array.isArray(items)) visit(items, field.at("items"), inherited);
    for (const [branch, at] of branchesOf(schema, field)) visit(branch, at, inherited);
  }

  visit(root, rootField, "root");
  return isReadable;
}

function validateOwn(schema: JSONSchemaProps, field: Field): void {
  validateOneOf(schema.type, TYPES, field.at("type"));
  if (schema.type === "null")
    field.at("type").forbidden("type cannot be set to null, use nullable as an alternative");
  if (schema.uniqueItems) field.at("uniqueItems").forbidden(`takes quadratic time: use ${LIST_TYPE}: set`);
  if (schema.properties && (schema.additionalProperties ?? true) !== true)
    field.at("additionalProperties").forbidden("additionalProperties and properties are mutually exclusive");
  if (schema["x-kubernetes-preserve-unknown-fields"] === false)
    field.at("x-kubernetes-preserve-unknown-fields").invalid(false, "must be true or undefined");
  if (MAP_TYPE in schema) demand(schema.type, "object", field.at("type"), `if ${MAP_TYPE} is specified`);
  if (LIST_TYPE in schema) demand(schema.type, "array", field.at("type"), `if ${LIST_TYPE} is specified`);
  if (LIST_KEYS in schema)
    demand(schema[LIST_TYPE], "map", field.at(LIST_TYPE), `if ${LIST_KEYS} is specified`);
  validateOneOf(schema[MAP_TYPE], ["atomic", "granular"], field.at(MAP_TYPE));
  validateOneOf(schema[LIST_TYPE], ["atomic", "set", "map"], field.at(LIST_TYPE));
  if (schema[LIST_TYPE] === "set") validateSet(schema, field);
  if (schema[LIST_TYPE] === "map") validateKeyedList(schema, field);
  eachItem(
    schema["x-kubernetes-validations"],
    field.at("x-kubernetes-validations"),
    ({ rule, message, messageExpression, reason }, at) => {
      const hasBreak = (text: string) => /[\r\n]/.test(text.trim());
      if (!rule.trim()) at.at("rule").required("rule is not specified");
      else if (message && (!message.trim() || hasBreak(message)))
        at.at("message").invalid(message, "must be one line of text");
      else if (hasBreak(rule) && !message)
        at.at("message").required("message must be specified if rule contains line breaks");
      if (messageExpression?.trim() === "")
        at.at("messageExpression").required("must be non-empty if specified");
      validateOneOf(reason, REASONS, at.at("reason"));
    },
  );
}

export function demand(value: string | undefined, wanted: string, field: Field, when: string): void {
  if (!value) field.required(`must be ${wanted} ${when}`);
  else if (value !== wanted) field.invalid(value, `must be ${wanted} ${when}`);
}

function validateSet({ items = {} }: JSONSchemaProps, list: Field): void {
  const field = list.at("items");
  const why = `must be atomic as item of a list with ${LIST_TYPE}=set`;
  if (items.type === "array" && (items[LIST_TYPE] ?? "atomic") !== "atomic")
    field.at(LIST_TYPE).invalid(items[LIST_TYPE], why);
  if (items.type === "object" && items[MAP_TYPE] !== "atomic")
    field.at(MAP_TYPE).invalid(items[MAP_TYPE], why);
  if (items.nullable) field.at("nullable").forbidden(`cannot be nullable when ${LIST_TYPE} is set`);
}

function validateKeyedList({ items, [LIST_KEYS]: keys = [] }: JSONSchemaProps, list: Field): void {
  const field = list.at("items");
  const when = `if ${LIST_TYPE} is map`;
  if (keys.length === 0) list.at(LIST_KEYS).required(`must not be empty ${when}`);
  if (!items) field.required(`must have a schema ${when}`);
  else if (items.type !== "object") field.at("type").invalid(items.type, `must be object ${when}`);
  if (items?.nullable) field.at("nullable").forbidden(`cannot be nullable ${when}`);
  if (items?.type !== "object") return;
  if (new Set(keys).size < keys.length)
    list.at(LIST_KEYS).invalid(keys, "must not contain duplicate entries");
  const required = new Set(items.required);
  for (const key of keys) {
    const property = getOwn(items.properties, key);
    const at = field.at("properties").key(key);
    if (!property)
      list.at(LIST_KEYS).invalid(keys, `entries must all be names of item properties, but ${key} is not`);
    if (property?.type === "array" || property?.type === "object")
      at.at("type").invalid(property.type, "a key of a list must be a scalar");
    if (property && !required.has(key) && !("default" in property))
      at.at("default").required("a key of a list must have a default or be required");
    if (property?.nullable) at.at("nullable").forbidden("a key of a list cannot be nullable");
  }
}
