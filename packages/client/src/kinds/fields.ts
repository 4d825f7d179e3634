// What Kubernetes' schemas can say and zod has no word for.
import type { ValidationRule } from "@reddwarf/core";
import { z } from "zod";

const RULES = "x-kubernetes-validations";
const QUANTITY = /^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

/** Adds a CEL rule, which the server checks. `self` is the value, and `oldSelf` what it replaces. */
export function rule<Schema extends z.ZodType>(schema: Schema, ...rules: ValidationRule[]): Schema {
  const meta = schema.meta();
  return schema.meta({ ...meta, [RULES]: [...((meta?.[RULES] ?? []) as ValidationRule[]), ...rules] });
}

export function intOrString(text: z.ZodString = z.string()): z.ZodType<number | string> {
  return z.union([z.int(), text]);
}

/** Such as `500m` or `2Gi`. */
export function quantity(): z.ZodType<number | string> {
  return intOrString(z.string().regex(QUANTITY));
}

/** A list whose items are told apart by some of their fields, so that server-side apply merges it item by item. */
export function keyedList<Item extends z.ZodType>(
  item: Item,
  ...keys: [keyof z.output<Item> & string, ...(keyof z.output<Item> & string)[]]
): z.ZodArray<Item> {
  return z.array(item).meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys });
}

/** The usual `status.conditions`, which `Subject.report` writes. */
export function conditions() {
  const condition = z.object({
    type: z.string().max(316),
    status: z.enum(["True", "False", "Unknown"]),
    reason: z.string().max(1024),
    message: z.string().max(32_768),
    lastTransitionTime: z.iso.datetime({ offset: true }),
    observedGeneration: z.int().optional(),
  });
  return keyedList(condition, "type").optional();
}
