// Files as people write them, for programs that have no API server to ask.
import { apiVersionOf, isJsonObject, type Json, type Resource } from "@reddwarf/core";
import { normalize, NormalizeError } from "../schema/normalize";
import { structOf } from "../schema/table";
import { DecodeError } from "./syntax";

export { DecodeError } from "./syntax";
export { readYamlDocuments, writeYaml } from "./yaml";

export interface Manifest<T> {
  /** Its types are checked and its quantities canonical, but it has had no defaults and no validation. */
  readonly object: T;
  /** The paths of the fields that were dropped because the kind has none such. */
  readonly unknownFields: readonly string[];
}

/** Reads a document's value as an object of a built-in kind, or throws a DecodeError that names the field. */
export function readManifest<T>(resource: Resource<T>, value: Json): Manifest<T> {
  if (!isJsonObject(value)) throw new DecodeError("the document must be an object");
  for (const [field, expected] of Object.entries({
    kind: resource.kind,
    apiVersion: apiVersionOf(resource),
  })) {
    if (value[field] === expected) continue;
    throw new DecodeError(
      `${field}: expected "${expected}", but found ${JSON.stringify(value[field] ?? null)}`,
    );
  }
  try {
    return normalize(structOf(resource), value) as Manifest<T>;
  } catch (error) {
    throw error instanceof NormalizeError ? new DecodeError(error.message) : error;
  }
}
