import type { Status } from "./types.generated";

export const WatchEventType = {
  Added: "ADDED",
  Modified: "MODIFIED",
  Deleted: "DELETED",
  Bookmark: "BOOKMARK",
  Error: "ERROR",
} as const;
export type WatchEventType = (typeof WatchEventType)[keyof typeof WatchEventType];

/** A change to one object. A deletion carries the object's last state. */
export interface ResourceEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly object: T;
  /** What a cache held before a modification. It is not sent on the wire. */
  readonly previous?: T;
}

/** One message of a watch. */
export type WatchEvent<T> =
  | ResourceEvent<T>
  | { readonly type: "BOOKMARK"; readonly object: { metadata: { resourceVersion: string } } }
  | { readonly type: "ERROR"; readonly object: Status };
