// The keywords of OpenAPI, and the extensions that need no CEL.
import { isJsonObject, type Json, jsonEqual, type JsonObject, type JSONSchemaProps } from "@reddwarf/core";
import type { Allowance } from "../../cel/allowance";
import type { Field } from "../../validation/field";
import { childOf, nodeOf, type SchemaNode } from "../schema/node";
import { identityOfItems } from "../schema/shape";
import { earlierField, earlierItems } from "./earlier";
import { validateEmbedded } from "./embedded";
import type { Patterns } from "./patterns";
import { validateNumber, validateString } from "./scalars";

/** Kubernetes' name for no field in particular. */
export const NO_FIELD = "<nil>";
const CHOICES_SHOWN_MAX = 50;

const branches = new WeakMap<JSONSchemaProps, SchemaNode>();
const enums = new WeakMap<Json[], Set<Json>>();

/** Checks the values of one request. */
export class ValueValidator {
  private isOverdue = false;

  constructor(
    private readonly patterns: Patterns,
    private readonly allowance: Allowance,
    private readonly root: Field,
  ) {}

  /** What an update leaves as it was is not judged again, so that a stricter schema doesn't freeze old objects. */
  validate(node: SchemaNode, value: Json, old: Json | undefined, field: Field): void {
    if (!this.hasTimeFor(field) || (old !== undefined && jsonEqual(value, old))) return;
    const { schema } = node;
    validateType(schema, value, field);
    if (schema.enum && !isAmong(value, schema.enum))
      field.notSupported(
        value,
        schema.enum
          .slice(0, CHOICES_SHOWN_MAX)
          .map((each) => (typeof each === "string" ? each : JSON.stringify(each))),
      );
    if (value === null) return;
    if (typeof value === "string")
      validateString(schema, value, field, (pattern) => this.mismatches(pattern, value, field));
    else if (typeof value === "number") validateNumber(schema, value, field);
    else if (Array.isArray(value)) this.validateList(node, value, old, field);
    else if (isJsonObject(value)) this.validateObject(node, value, old, field);
    if (schema.allOf ?? schema.anyOf ?? schema.oneOf ?? schema.not)
      this.validateBranches(schema, value, field);
  }

  /** The refusal is reported at the root, where no `not` or `anyOf` can turn it into a pass. */
  private hasTimeFor(field: Field): boolean {
    if (!this.isOverdue && this.allowance.isSpent) {
      this.isOverdue = true;
      this.root.at(field.path).forbidden(this.allowance.complaint);
    }
    return !this.isOverdue;
  }

  private mismatches(pattern: string, text: string, field: Field): boolean {
    return !this.patterns.matches(pattern, text, this.allowance) && this.hasTimeFor(field);
  }

  private validateList(node: SchemaNode, list: Json[], old: Json | undefined, field: Field): void {
    const { minItems = 0, maxItems = Infinity } = node.schema;
    if (list.length < minItems)
      field.invalid(list.length, `${field.path} in body should have at least ${minItems} items`);
    if (list.length > maxItems) field.tooMany(list.length, maxItems);
    const { item: itemNode } = node;
    const earlier = earlierItems(node, old);
    if (itemNode)
      list.forEach((item, index) => this.validate(itemNode, item, earlier(item), field.at(index)));
    const repeats = repeatsIn(node, list);
    if (repeats.length === 0 || (Array.isArray(old) && repeatsIn(node, old).length > 0)) return;
    const keys = node.schema["x-kubernetes-list-map-keys"];
    for (const index of repeats) {
      const item = list[index];
      field
        .at(index)
        .duplicate(keys ? Object.fromEntries(keys.map((key) => [key, earlierField(item, key)])) : item);
    }
  }

  private validateObject(node: SchemaNode, object: JsonObject, old: Json | undefined, field: Field): void {
    const { required = [], minProperties = 0, maxProperties = Infinity, additionalProperties } = node.schema;
    let count = 0;
    for (const key in object) {
      const value = object[key];
      if (value === undefined) continue;
      count++;
      const child = childOf(node, key);
      if (additionalProperties === false)
        field.invalid(key, `${field.path}.${key} in body is a forbidden property`);
      else if (child) this.validate(child, value, earlierField(old, key), field.at(key));
    }
    if (count < minProperties)
      field.invalid(count, `${field.path} in body should have at least ${minProperties} properties`);
    if (count > maxProperties) field.tooMany(count, maxProperties);
    for (const key of required) if (earlierField(object, key) === undefined) field.at(key).required();
    if (node.schema["x-kubernetes-embedded-resource"]) validateEmbedded(object, field);
  }

  /** Where no alternative fits, the problems of the one that comes closest are reported too. */
  private validateBranches({ allOf, anyOf, oneOf, not }: JSONSchemaProps, value: Json, field: Field): void {
    const check = (schema: JSONSchemaProps, at: Field) => {
      if (!branches.has(schema)) branches.set(schema, nodeOf(schema));
      this.validate(branches.get(schema) ?? nodeOf(schema), value, undefined, at);
    };
    const tryAll = (schemas: JSONSchemaProps[]) =>
      schemas.map((schema) => field.trial((at) => check(schema, at)));
    const refuse = (why: string, trials: ReturnType<typeof tryAll> = []) => {
      if (this.isOverdue) return;
      field.root.at(NO_FIELD).invalid("", `${JSON.stringify(field.path)} must ${why}`);
      field.accept(trials.toSorted((a, b) => a.length - b.length)[0] ?? []);
    };
    const fitting = (trials: ReturnType<typeof tryAll>) => trials.filter(({ length }) => length === 0).length;

    const all = tryAll(allOf ?? []);
    if (fitting(all) < all.length) refuse("validate all the schemas (allOf)", [all.flat()]);
    const any = anyOf && tryAll(anyOf);
    if (any && fitting(any) === 0) refuse("validate at least one schema (anyOf)", any);
    const one = oneOf && tryAll(oneOf);
    if (one && fitting(one) !== 1)
      refuse(`validate one and only one schema (oneOf), but ${fitting(one)} fit`, one);
    if (not && fitting(tryAll([not])) > 0) refuse("not validate the schema (not)");
  }
}

function validateType(schema: JSONSchemaProps, value: Json, field: Field): void {
  const wanted = schema["x-kubernetes-int-or-string"] ? "integer,string" : schema.type;
  if (!wanted || (value === null && schema.nullable)) return;
  const found = typeOf(value);
  if (wanted.includes(found) || (wanted === "number" && found === "integer")) return;
  field.mistyped(found, `${field.path} in body must be of type ${wanted}: "${found}"`);
}

function typeOf(value: Json): string {
  if (typeof value === "number")
    return Number.isInteger(value) && Math.abs(value) <= 2 ** 63 ? "integer" : "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function isAmong(value: Json, choices: Json[]): boolean {
  if (typeof value === "object") return choices.some((choice) => jsonEqual(choice, value));
  if (!enums.has(choices)) enums.set(choices, new Set(choices));
  return enums.get(choices)?.has(value) ?? false;
}

/** The index of the second item of each identity. */
function repeatsIn(node: SchemaNode, list: Json[]): number[] {
  const identify = list.length > 1 && identityOfItems(node);
  if (!identify) return [];
  const counts = new Map<string, number>();
  return list.flatMap((item, index) => {
    const identity = identify(item);
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    return count === 2 ? index : [];
  });
}
