// From a request's body to a typed object.
import { type ApiObject, apiVersionOf, isJsonObject, type JsonObject, type Resource } from "@reddwarf/core";
import { normalize, NormalizeError } from "../schema/normalize";
import { structOf } from "../schema/table";
import { badRequest } from "./errors";
import type { WriteOptions } from "./options";
import type { ApiRequest, Body } from "./request";

const STRICT_PROBLEMS_MAX = 100;

export async function readObject<T>(
  request: ApiRequest,
  resource: Resource<T>,
  options: WriteOptions,
): Promise<T> {
  return decodeObject(resource, await requireBody(request, resource), options);
}

export async function requireBody(request: ApiRequest, resource?: Resource<unknown>): Promise<Body> {
  const body = await request.body(resource && structOf(resource));
  if (!body) throw badRequest("the request has no body");
  return body;
}

/** Returns a normalized copy. Unknown and repeated fields are ignored, warned of or refused, as the caller asked. */
export function decodeObject<T>(
  resource: Resource<T>,
  { value, duplicateFields }: Body,
  options: WriteOptions,
): T {
  const { kind } = resource;
  const apiVersion = apiVersionOf(resource);
  const refuse = (why: string) =>
    badRequest(`${kind} in version "${resource.version}" cannot be handled as a ${kind}: ${why}`);
  if (!isJsonObject(value)) throw refuse("the body must be an object");
  if (value.kind && value.kind !== kind) throw refuse(`kind is ${JSON.stringify(value.kind)}`);
  if (value.apiVersion && value.apiVersion !== apiVersion) {
    throw refuse(`apiVersion is ${JSON.stringify(value.apiVersion)}, but this route takes "${apiVersion}"`);
  }
  try {
    const { object, unknownFields } = normalize(structOf(resource), { ...value, kind, apiVersion });
    keepReset(value, object);
    dropRepeatedOwners(object, options);
    if (options.fieldValidation === "Ignore" || unknownFields.length + duplicateFields.length === 0)
      return object as T;
    const problems = [
      ...duplicateFields.map((path) => `duplicate field ${JSON.stringify(path)}`),
      ...unknownFields.map((path) => `unknown field ${JSON.stringify(path)}`),
    ].slice(0, STRICT_PROBLEMS_MAX);
    if (options.fieldValidation === "Strict") throw refuse(`strict decoding error: ${problems.join(", ")}`);
    for (const problem of problems) options.warnings.add(problem);
    return object as T;
  } catch (error) {
    throw error instanceof NormalizeError ? refuse(error.message) : error;
  }
}

/** An empty `managedFields` clears the entries, while an absent one keeps them, so it must outlive `normalize`. */
function keepReset(given: JsonObject, { metadata }: JsonObject): void {
  const entries = isJsonObject(given.metadata) && given.metadata.managedFields;
  if (Array.isArray(entries) && entries.length === 0 && isJsonObject(metadata)) metadata.managedFields = [{}];
}

function dropRepeatedOwners({ metadata }: JsonObject, { warnings }: WriteOptions): void {
  if (!isJsonObject(metadata) || !Array.isArray(metadata.ownerReferences)) return;
  const distinct = new Map(metadata.ownerReferences.map((owner) => [JSON.stringify(owner), owner]));
  if (distinct.size === metadata.ownerReferences.length) return;
  metadata.ownerReferences = [...distinct.values()];
  warnings.add("metadata.ownerReferences has repeated entries, of which one is kept");
}

/** Makes an object's namespace and name agree with its URL, or refuses it. */
export function matchUrl({ metadata }: ApiObject, url: { namespace?: string; name?: string }): void {
  if (url.namespace && metadata.namespace && metadata.namespace !== url.namespace) {
    throw badRequest(
      `metadata.namespace is "${metadata.namespace}", which does not match the namespace "${url.namespace}" in the URL`,
    );
  }
  if (url.name && metadata.name !== url.name) {
    throw badRequest(
      `metadata.name is ${JSON.stringify(metadata.name || "")}, which does not match the name "${url.name}" in the URL`,
    );
  }
  metadata.namespace = url.namespace;
}
