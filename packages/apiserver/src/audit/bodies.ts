// What an audit event may show of the objects that a request carried.
import { isJsonObject, type Json } from "@reddwarf/core";
import { redact, REDACTED } from "@reddwarf/daemon";
import type { Access } from "../auth/access";
import type { Reply } from "../rest/request";

export const BODY_BYTES_MAX = 256 * 1024;
export const TOO_LARGE = Symbol("too large");
export type Shown = Json | typeof TOO_LARGE | undefined;

const CONFIDENTIAL_KINDS: readonly unknown[] = ["Secret", "TokenReview", "TokenRequest"];

/** Nothing of such a request's bodies is logged: a patch, an annotation or an error's message could hold the secret. */
export function isConfidential(access: Access): boolean {
  if ("path" in access) return false;
  const { resource, subresource } = access;
  return resource === "secrets" || resource === "tokenreviews" || subresource === "token";
}

export function showValue(value: unknown, omitManagedFields = false): Shown {
  const json = JSON.stringify(value);
  return json.length > BODY_BYTES_MAX ? TOO_LARGE : showJson(json, omitManagedFields);
}

export function showReply(reply: Reply, omitManagedFields = false): Shown {
  if (reply.type === "json") return showValue(reply.value, omitManagedFields);
  if (reply.type !== "object" && reply.type !== "list") return undefined;
  const objects = reply.type === "list" ? reply.page.items : [reply.object];
  if (objects.reduce((bytes, { json }) => bytes + json.length, 0) > BODY_BYTES_MAX) return TOO_LARGE;
  const items = objects.map(({ json }) => showJson(json.toString(), omitManagedFields));
  if (reply.type === "object") return items[0];
  return { kind: `${reply.kind.resource.kind}List`, metadata: reply.page.metadata, items };
}

/** A Secret may also lie inside another object, or be sent to the wrong path. */
function showJson(json: string, omitManagedFields: boolean): Json {
  return JSON.parse(json, (name, value: Json) => {
    if (name === "managedFields" && omitManagedFields) return undefined;
    if (typeof value === "string") return /"kind": ?"Secret"/.test(value) ? REDACTED : redact(value);
    const isReference = isJsonObject(value) && "name" in value;
    if (!isJsonObject(value) || isReference || !CONFIDENTIAL_KINDS.includes(value.kind)) return value;
    return { kind: value.kind, apiVersion: value.apiVersion };
  }) as Json;
}
