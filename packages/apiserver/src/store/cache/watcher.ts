import type { StatusError } from "@reddwarf/core";
import type { StoredObject } from "../stored-object";
import { Deque } from "./deque";
import { isSelected, type Selection } from "./selection";

/** One commit to one object. All watchers share it. */
export interface Change {
  readonly deleted: boolean;
  /** For a deletion, the last state under the deletion's revision. */
  readonly object: StoredObject;
  readonly previous: StoredObject | undefined;
  /** `previous` under this change's revision, for watchers whose selection it leaves. */
  departed?: StoredObject;
  /** What most watchers are sent, made once. */
  usual?: WatchItem;
}

export type WatchItem =
  | {
      readonly type: "ADDED" | "MODIFIED" | "DELETED";
      readonly object: StoredObject;
      readonly previous?: StoredObject;
    }
  | {
      readonly type: "BOOKMARK";
      readonly revision: number;
      readonly endsInitialEvents?: boolean;
      readonly isLast?: boolean;
    }
  | { readonly type: "ERROR"; readonly error: StatusError };

export function endsWatch(item: WatchItem | undefined): boolean {
  return item?.type === "ERROR" || (item?.type === "BOOKMARK" && item.isLast === true);
}

/** The events that one client has yet to be sent. Its reader takes them as fast as the client allows. */
export class Watcher {
  /** Called when there is something to take, or the watcher has fallen behind. */
  onReady: () => void = () => undefined;
  /** The server's own watchers are left out of its count of open watches. */
  servesClient = true;
  private items = new Deque<WatchItem>();
  private backlogBytes = 0;
  private backlogBytesMax = Infinity;
  private ended = false;

  constructor(
    readonly selection: Selection,
    readonly close: () => void,
  ) {}

  /** It must then be dropped, and its client resumes from the last event that it got. */
  get hasFallenBehind(): boolean {
    return this.backlogBytes > this.backlogBytesMax;
  }

  /** What it holds so far is its start, of any size. From here on it may fall behind by this much. */
  limitBacklog(bytesMax: number): void {
    this.backlogBytesMax = this.backlogBytes + bytesMax;
  }

  /** Queues what the change means to this watcher's selection, and says whether that is anything. */
  offer(change: Change): boolean {
    const { deleted, object, previous } = change;
    const wasSelected = previous !== undefined && isSelected(this.selection, previous);
    if (!deleted && isSelected(this.selection, object))
      this.push(
        previous && !wasSelected
          ? { type: "ADDED", object, previous: undefined }
          : (change.usual ??= { type: previous ? "MODIFIED" : "ADDED", object, previous }),
      );
    else if (!wasSelected) return false;
    else
      this.push({
        type: "DELETED",
        object: deleted ? object : (change.departed ??= previous.at(object.revision)),
        previous,
      });
    return true;
  }

  push(item: WatchItem): void {
    if (this.ended) return;
    this.items.push(item);
    this.backlogBytes += sizeOf(item);
    this.ended = endsWatch(item) || this.hasFallenBehind;
    if (this.hasFallenBehind) this.items = new Deque();
  }

  /** The oldest items, up to about `bytesMax`. */
  take(bytesMax: number): WatchItem[] {
    const taken: WatchItem[] = [];
    for (let bytes = 0, item; bytes < bytesMax && (item = this.items.shift()); bytes += sizeOf(item)) {
      taken.push(item);
      this.backlogBytes -= sizeOf(item);
    }
    return taken;
  }
}

const SMALL_ITEM_BYTES = 100;

function sizeOf(item: WatchItem): number {
  return "object" in item ? item.object.json.length : SMALL_ITEM_BYTES;
}
