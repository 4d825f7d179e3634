// What a list or a watch asks for.
import type { Resource } from "@reddwarf/core";
import { resourcePath, type Scope } from "./paths";

export interface ListOptions extends Scope {
  /** The objects then have nothing but their `metadata`. */
  readonly metadataOnly?: boolean;
}

export interface WatchOptions extends ListOptions {
  /** Events after this version are sent. Without it, the watch begins with an ADDED for every object. */
  readonly resourceVersion?: string;
  readonly signal: AbortSignal;
}

export interface WatchRequest {
  readonly path: string;
  readonly accept: string | undefined;
}

const metaView = (name: string) => `application/json;as=${name};g=meta.k8s.io;v=v1,application/json`;
export const METADATA_LIST = metaView("PartialObjectMetadataList");
const METADATA = metaView("PartialObjectMetadata");

/** With `listsFirst`, a bookmark marks the end of the ADDED events for what exists. */
export function watchRequest(
  resource: Resource<unknown>,
  options: WatchOptions,
  listsFirst = false,
): WatchRequest {
  const { namespace, labelSelector, fieldSelector, resourceVersion, metadataOnly } = options;
  const start = listsFirst
    ? { sendInitialEvents: true, resourceVersionMatch: "NotOlderThan" }
    : { resourceVersion };
  const query = { watch: true, allowWatchBookmarks: true, ...start, labelSelector, fieldSelector };
  return { path: resourcePath(resource, { namespace }, query), accept: metadataOnly ? METADATA : undefined };
}
