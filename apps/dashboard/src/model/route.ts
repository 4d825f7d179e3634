// All that decides what the page shows is in its address, as in #/kinds/pods?namespace=shop&show=pods/shop/web.
import type { ObjectRef } from "@reddwarf/core";

export interface Route {
  /** `nodes`, `workloads`, `timeline`, `kinds`, or `kinds/` and a resource. */
  readonly page: string;
  readonly namespace?: string;
  readonly filter?: string;
  /** A time in the past. */
  readonly at?: string;
  /** The subject of the side panel, and its tab. */
  readonly show?: string;
  readonly tab?: string;
}

export interface Subject extends ObjectRef {
  /** Such as `deployments.apps`. */
  readonly resource: string;
}

const PARAMETERS = ["namespace", "filter", "at", "show", "tab"] as const;

export function parseRoute(hash: string): Route {
  const [, page = "", query] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  const given = new URLSearchParams(query);
  const route: Route = {
    page,
    ...Object.fromEntries(PARAMETERS.map((name) => [name, given.get(name) || undefined])),
  };
  const atMs = Date.parse(route.at ?? "");
  return { ...route, at: Number.isNaN(atMs) ? undefined : new Date(atMs).toISOString() };
}

export function formatRoute(route: Route): string {
  const query = PARAMETERS.flatMap((name) => (route[name] ? `${name}=${escape(route[name])}` : []));
  return `#/${route.page}${query.length > 0 ? "?" : ""}${query.join("&")}`;
}

export function formatSubject(resource: string, { namespace, name }: ObjectRef): string {
  return namespace ? `${resource}/${namespace}/${name}` : `${resource}/${name}`;
}

export function parseSubject(text: string): Subject {
  const [resource = "", first = "", second] = text.split("/");
  return second === undefined ? { resource, name: first } : { resource, namespace: first, name: second };
}

/** Slashes and colons are harmless in a hash, and easier to read as they are. */
const escape = (value: string) => encodeURIComponent(value).replace(/%2F|%3A/g, decodeURIComponent);
