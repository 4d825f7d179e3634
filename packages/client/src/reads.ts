// What a list or a watch asks for.
import type { Resource } from "@reddwarf/core";
import { resourcePath, type Scope } from "./paths";

export interface ListOptions extends Scope {
  /** The objects then have nothing but their `metadata`. */
  readonly metadataOnly?: boolean;
}

/** How the reader of a watch ends it, or slows it down. */
export interface WatchControls {
  readonly signal: AbortSignal;
  /** Asked after each message. While it gives a promise, the server is made to wait. */
  readonly heldUntil?: () => Promise<void> | undefined;
}

export interface WatchOptions extends ListOptions, WatchControls {
  /** Events after this version are sent. Without it, the watch begins with an ADDED for every object. */
  readonly resourceVersion?: string;
}

export interface ReadRequest {
  readonly path: string;
  readonly accept: string | undefined;
}

const metaView = (name: string) => `application/json;as=${name};g=meta.k8s.io;v=v1,application/json`;
const METADATA_LIST = metaView("PartialObjectMetadataList");
export const METADATA = metaView("PartialObjectMetadata");

/** The same form, less `managedFields`. Only Reddwarf's API server is asked for that. */
export const lean = (accept = "application/json"): string =>
  accept.replace("application/json", "$&;drop=metadata.managedFields");

export function listRequest(resource: Resource<unknown>, options: ListOptions): ReadRequest {
  const { namespace, labelSelector, fieldSelector, metadataOnly } = options;
  const path = resourcePath(resource, { namespace }, { labelSelector, fieldSelector });
  return { path, accept: metadataOnly ? METADATA_LIST : undefined };
}

/** With `listsFirst`, a bookmark marks the end of the ADDED events for what exists. */
export function watchRequest(
  resource: Resource<unknown>,
  options: WatchOptions,
  listsFirst = false,
): ReadRequest {
  const { namespace, labelSelector, fieldSelector, resourceVersion, metadataOnly } = options;
  const start = listsFirst
    ? { sendInitialEvents: true, resourceVersionMatch: "NotOlderThan" }
    : { resourceVersion };
  const query = { watch: true, allowWatchBookmarks: true, ...start, labelSelector, fieldSelector };
  return { path: resourcePath(resource, { namespace }, query), accept: metadataOnly ? METADATA : undefined };
}
