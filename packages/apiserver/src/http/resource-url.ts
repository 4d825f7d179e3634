import type { IncomingMessage } from "node:http";
import { parseFieldSelector } from "@reddwarf/core";
import type { ResourceAccess } from "../auth/access";
import { badRequest } from "../rest/errors";
import { switchParameter } from "../rest/options";
import type { Verb } from "../rest/request";
import { opensSession } from "../rest/subresources/sessions";

/** `/apis/GROUP/VERSION[/watch][/namespaces/NAMESPACE]/PLURAL[/NAME[/SUBRESOURCE]]`, or the same under `/api`. */
export interface ResourceUrl {
  readonly group: string;
  readonly version: string;
  readonly namespace: string | undefined;
  readonly plural: string;
  /** Empty for a collection. */
  readonly name: string;
  readonly subresource: string | undefined;
  readonly hasWatchPrefix: boolean;
}

const NAMESPACE_SUBRESOURCES = ["status", "finalize"];

/** Undefined for a path that names no resource, such as discovery's. */
export function parseResourceUrl(path: string): ResourceUrl | undefined {
  const parts = path.split("/");
  if (parts.at(-1) === "") parts.pop();
  if (parts[1] !== "api" && parts[1] !== "apis") return undefined;
  let at = 2;
  const group = parts[1] === "apis" ? (parts[at++] ?? "") : "";
  const version = parts[at++] ?? "";
  const hasWatchPrefix = parts[at] === "watch";
  if (hasWatchPrefix) at++;
  const inNamespace =
    parts[at] === "namespaces" &&
    parts.length > at + 2 &&
    !NAMESPACE_SUBRESOURCES.includes(parts[at + 2] ?? "");
  const namespace = inNamespace ? decodeName(parts[at + 1] ?? "") : undefined;
  if (inNamespace) at += 2;
  const plural = parts[at];
  if (!plural) return undefined;
  const name = parts.length > at + 1 ? decodeName(parts[at + 1] ?? "") : "";
  const subresource = parts.length > at + 2 ? parts.slice(at + 2).join("/") : undefined;
  return { group, version, namespace, plural, name, subresource, hasWatchPrefix };
}

function decodeName(segment: string): string {
  try {
    const name = segment.includes("%") ? decodeURIComponent(segment) : segment;
    if (name !== "" && !/[/%]/.test(name)) return name;
  } catch {
    // Refused below, like any other name that can't be one.
  }
  throw badRequest(`${JSON.stringify(segment)} in the URL is not a name`);
}

export function wantsEventStream({ headers }: IncomingMessage): boolean {
  return headers.accept?.includes("text/event-stream") ?? false;
}

export function verbOf(request: IncomingMessage, url: ResourceUrl, query: URLSearchParams): Verb | undefined {
  switch (request.method) {
    case "GET":
    case "HEAD": {
      if (url.hasWatchPrefix) return "watch";
      if (url.name) return "get";
      // A client that opens a socket or an event stream on a list can only mean to watch it.
      const streams = request.headers.upgrade?.toLowerCase() === "websocket" || wantsEventStream(request);
      return streams || switchParameter(query, "watch") ? "watch" : "list";
    }
    case "POST":
      return "create";
    case "PUT":
      return "update";
    case "PATCH":
      return "patch";
    case "DELETE":
      return url.name ? "delete" : "deletecollection";
    default:
      return undefined;
  }
}

export function accessOf(url: ResourceUrl, verb: string, query: URLSearchParams): ResourceAccess {
  const { group, plural: resource, subresource } = url;
  const fieldSelector = (verb === "list" || verb === "watch") && query.get("fieldSelector");
  const name = url.name || (fieldSelector ? selectedName(fieldSelector) : undefined);
  // A namespace lies in itself, so that a Role in it can grant reading it.
  const namespace =
    url.namespace ?? (group === "" && resource === "namespaces" && url.name ? url.name : undefined);
  if (opensSession(url)) verb = "create";
  return { verb, group, resource, subresource, namespace, name, fieldSelector: fieldSelector || undefined };
}

/** The right to one named object covers a list or a watch that selects it alone. */
function selectedName(fieldSelector: string): string | undefined {
  try {
    return parseFieldSelector(fieldSelector).find(
      ({ field, negated }) => field === "metadata.name" && !negated,
    )?.value;
  } catch {
    return undefined;
  }
}
