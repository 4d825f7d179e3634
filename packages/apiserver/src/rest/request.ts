import type { IncomingHttpHeaders } from "node:http";
import type { Duplex, Readable } from "node:stream";
import type { Json, Resource } from "@reddwarf/core";
import type { User } from "../auth/user";
import type { Kind } from "../kinds/kind";
import type { StructSchema } from "../schema/table";
import type { Watcher } from "../store/cache/watcher";
import type { StoredObject } from "../store/stored-object";

export type Verb = "get" | "list" | "watch" | "create" | "update" | "patch" | "delete" | "deletecollection";

/** Who is asking, and where the warnings for them go. */
export interface Caller {
  readonly user: User;
  readonly userAgent: string;
  readonly warnings: Set<string>;
  /** For the request's audit event, where the server keeps an audit log. */
  readonly auditAnnotations?: Map<string, string>;
}

/** A request for a resource, authenticated and authorized. */
export interface ApiRequest extends Caller {
  readonly namespace: string | undefined;
  /** Empty for a collection. */
  readonly name: string;
  readonly query: URLSearchParams;
  /** Without its parameters. */
  readonly contentType: string;
  /** Undefined if there is none. `struct` is needed to read protobuf. */
  body(struct?: StructSchema): Promise<Body | undefined>;
}

export interface Body {
  readonly value: Json;
  readonly duplicateFields: readonly string[];
}

export interface ListPage {
  readonly items: readonly StoredObject[];
  readonly metadata: { resourceVersion: string; continue?: string; remainingItemCount?: number };
}

export interface WatchReply {
  readonly type: "watch";
  readonly kind: Kind;
  readonly watcher: Pick<Watcher, "hasFallenBehind" | "push" | "take" | "onReady"> & { close: () => void };
  /** The revision up to which the watcher has been offered every change. */
  readonly revision: () => number;
  readonly sendsBookmarks: boolean;
  readonly timeoutMs: number | undefined;
}

/** A connection that a node has switched to another protocol, and the headers with which it agreed. */
export interface Upgraded {
  readonly headers: IncomingHttpHeaders;
  readonly socket: Duplex;
}

export interface UpgradeReply {
  readonly type: "upgrade";
  open(headers: Record<string, string>): Promise<Upgraded>;
}

/** An answer, before it is put into the form that the client asked for. */
export type Reply =
  | { readonly type: "object"; readonly code: number; readonly kind: Kind; readonly object: StoredObject }
  | { readonly type: "list"; readonly kind: Kind; readonly page: ListPage }
  | { readonly type: "json"; readonly code: number; readonly value: object }
  | { readonly type: "text"; readonly stream: Readable }
  | { readonly type: "nothing" }
  | UpgradeReply
  | WatchReply;

export type Handler = (request: ApiRequest) => Promise<Reply>;

/** A resource or a subresource. Routing, discovery and OpenAPI all follow from the list of these. */
export interface Endpoint {
  readonly resource: Resource<unknown>;
  readonly subresource?: string;
  /** The kind that is sent and answered, where that is not the resource's own. */
  readonly body?: Resource<unknown>;
  /** OpenAPI leaves it out. */
  readonly hasNoSchema?: boolean;
  readonly custom?: Kind["custom"];
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly deprecation?: string;
  readonly handlers: Partial<Record<Verb, Handler>>;
}

export function objectReply(kind: Kind, object: StoredObject, code = 200): Reply {
  return { type: "object", code, kind, object };
}

export function successReply(code: number, more: object = {}): Reply {
  return {
    type: "json",
    code,
    value: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", ...more },
  };
}
