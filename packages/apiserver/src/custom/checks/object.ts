// All that a custom object is held to.
import type { ApiObject, CustomResourceSubresourceScale, Json } from "@reddwarf/core";
import { Allowance } from "../../cel/allowance";
import { valueAt } from "../../schema/keys";
import type { Field } from "../../validation/field";
import { INT32_MAX } from "../../validation/rules";
import type { SchemaNode } from "../schema/node";
import { Patterns } from "./patterns";
import { RuleRunner } from "./run-rules";
import { NO_FIELD, ValueValidator } from "./values";

export interface Standard {
  readonly root: SchemaNode;
  readonly scale: CustomResourceSubresourceScale | undefined;
}

/** Rules count on types and bounds, for their meaning and for their cost. */
const BARS_RULES = ["NotSupported", "Required", "TooLong", "TooMany", "TypeInvalid"].map(
  (reason) => `FieldValue${reason}`,
);

const patterns = new WeakMap<SchemaNode, Patterns>();

export function validateCustomObject(
  standard: Standard,
  object: ApiObject,
  old: ApiObject | undefined,
  root: Field,
): void {
  const allowance = new Allowance();
  validatorFor(standard, allowance, root).validate(standard.root, asJson(object), old && asJson(old), root);
  validateScale(standard, object, root);
  runRules(standard, object, old, allowance, root);
}

export function validateCustomStatus(
  standard: Standard,
  object: ApiObject,
  old: ApiObject,
  root: Field,
): void {
  const node = standard.root.properties.get("status");
  const status = valueAt(object, ["status"]);
  const allowance = new Allowance();
  if (node && status !== undefined)
    validatorFor(standard, allowance, root).validate(
      node,
      status,
      valueAt(old, ["status"]),
      root.at("status"),
    );
  validateScale(standard, object, root);
  runRules(standard, object, old, allowance, root);
}

function validatorFor({ root: node }: Standard, allowance: Allowance, root: Field): ValueValidator {
  const compiled = patterns.get(node) ?? new Patterns();
  patterns.set(node, compiled);
  return new ValueValidator(compiled, allowance, root);
}

function runRules(
  { root: node }: Standard,
  object: ApiObject,
  old: ApiObject | undefined,
  allowance: Allowance,
  root: Field,
): void {
  if (!node.hasRules) return;
  if (root.hasProblem(BARS_RULES))
    root
      .at(NO_FIELD)
      .invalid(
        null,
        "some validation rules were not checked because the object was invalid; correct the other errors first",
      );
  else new RuleRunner(allowance).run(node, asJson(object), old && asJson(old), root);
}

function validateScale({ scale }: Standard, object: ApiObject, root: Field): void {
  if (!scale) return;
  const at = (path: string | undefined) => (path ? valueAt(object, path.split(".").slice(1)) : undefined);
  for (const path of [scale.specReplicasPath, scale.statusReplicasPath]) {
    const count = at(path) ?? 0;
    if (!Number.isInteger(count) || Number(count) < 0 || Number(count) > INT32_MAX)
      root.at(path).invalid(count, `should be an integer between 0 and ${INT32_MAX}`);
  }
  const selector = at(scale.labelSelectorPath) ?? "";
  if (typeof selector !== "string")
    root.at(scale.labelSelectorPath ?? "").invalid(selector, "should be a string");
}

const asJson = (object: ApiObject) => object as unknown as Json;
