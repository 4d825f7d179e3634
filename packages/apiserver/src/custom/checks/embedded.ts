import { checkDnsLabel, type JsonObject, type ObjectMeta, type SyntaxCheck } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkPathSegment, validateMetadata } from "../../validation/metadata";
import { checkKind } from "./names";

const checkApiVersion: SyntaxCheck = (text) =>
  /^[^/]+(\/[^/]*)?$/.test(text) ? undefined : "must be VERSION or GROUP/VERSION";

/** An object within another needs its type, but no name. Pruning has checked the types of these fields. */
export function validateEmbedded(object: JsonObject, field: Field): void {
  for (const [key, check] of [
    ["apiVersion", checkApiVersion],
    ["kind", checkKind],
  ] as const) {
    const text = object[key];
    if (typeof text === "string") field.at(key).check(text, check);
    else field.at(key).required();
  }
  const metadata = (object.metadata ?? {}) as ObjectMeta;
  validateMetadata({ name: "unnamed", ...metadata }, checkPathSegment, field.at("metadata"));
  if (metadata.namespace) field.at("metadata").at("namespace").check(metadata.namespace, checkDnsLabel);
}
