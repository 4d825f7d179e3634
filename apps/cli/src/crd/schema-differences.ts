import type { JSONSchemaProps as Schema } from "@reddwarf/core";
import { changed, type Difference, inEither, memberChanges } from "./difference";

type Judge = (before: unknown, after: unknown) => boolean;

const never: Judge = () => false;
const unlessRemoved: Judge = (_before, after) => after !== undefined;
const ifLowered: Judge = (before = Infinity, after = Infinity) => Number(after) < Number(before);
const ifRaised: Judge = (before = -Infinity, after = -Infinity) => Number(after) > Number(before);
const ifTurnedOn: Judge = (_before, after) => after === true;
const ifTurnedOff: Judge = (before) => before === true;

/** When a change to a keyword breaks. One that isn't here always does. */
const BREAKS: Readonly<Partial<Record<keyof Schema, Judge>>> = {
  title: never,
  example: never,
  externalDocs: never,
  pattern: unlessRemoved,
  format: unlessRemoved,
  multipleOf: unlessRemoved,
  enum: unlessRemoved,
  maximum: ifLowered,
  maxLength: ifLowered,
  maxItems: ifLowered,
  maxProperties: ifLowered,
  minimum: ifRaised,
  minLength: ifRaised,
  minItems: ifRaised,
  minProperties: ifRaised,
  exclusiveMinimum: ifTurnedOn,
  exclusiveMaximum: ifTurnedOn,
  nullable: ifTurnedOff,
  "x-kubernetes-preserve-unknown-fields": ifTurnedOff,
};

export function schemaDifferences(before: Schema, after: Schema, where: string): Difference[] {
  const [was, is] = [partsOf(before, where), partsOf(after, where)];
  const here = where.trim();
  const hasEnums = before.enum && after.enum;
  const keywords = Object.keys({ ...was.keywords, ...is.keywords }).sort() as (keyof Schema)[];
  // What was pruned can't break anyone by being described, but what was kept unchecked can.
  const wasOpen = before["x-kubernetes-preserve-unknown-fields"] === true;
  return [
    ...(before.description === after.description
      ? []
      : [{ where: here, what: "description changed", isBreaking: false }]),
    ...keywords.flatMap((keyword) => {
      const [old, next] = [was.keywords[keyword], is.keywords[keyword]];
      if (keyword === "enum" && hasEnums) return memberChanges(here, "value", before.enum, after.enum);
      return changed(here, keyword, old, next, BREAKS[keyword]?.(old, next) ?? true);
    }),
    ...memberChanges(here, "required field", before.required, after.required, "added"),
    ...memberChanges(here, "rule", was.rules, is.rules, "added"),
    ...changed(here, "rule messages", was.messages, is.messages, false).filter(() => hasSameRules(was, is)),
    ...inEither(was.children, is.children, "property", schemaDifferences).map((difference) =>
      wasOpen && difference.what === "property added" ? { ...difference, isBreaking: true } : difference,
    ),
  ];
}

function partsOf(schema: Schema, where: string) {
  const {
    properties = {},
    items,
    description,
    required,
    "x-kubernetes-validations": validations = [],
    ...rest
  } = schema;
  const { additionalProperties: values, ...others } = rest;
  const children = new Map(Object.entries(properties).map(([name, child]) => [`${where}.${name}`, child]));
  if (items) children.set(`${where}[]`, items);
  if (typeof values === "object") children.set(`${where}.*`, values);
  const keywords: Schema = typeof values === "object" ? others : rest;
  const rules = validations.map(({ rule }) => rule);
  const messages = Object.fromEntries(validations.map(({ rule, ...wording }) => [rule, wording]));
  return { children, keywords, rules, messages };
}

function hasSameRules(was: { rules: string[] }, is: { rules: string[] }): boolean {
  return memberChanges("", "", was.rules, is.rules).length === 0;
}
