import { StatusError } from "@reddwarf/core";
import type { Custom } from "../kinds/kind";
import type { Watcher, WatchItem } from "../store/cache/watcher";
import type { StoredObject } from "../store/stored-object";
import type { WatchReply } from "./request";

type IsSelected = (shown: StoredObject) => boolean;

/** Gives a watcher's objects as a custom kind shows them. While some wait for a webhook, all later events do. */
export class ReadingWatcher implements Readonly<WatchReply["watcher"]> {
  onReady: () => void = () => undefined;
  readonly close: () => void;
  private ready: WatchItem[] = [];
  private isWaiting = false;

  constructor(
    private readonly source: Watcher,
    private readonly custom: Custom,
    private readonly isSelected: IsSelected | undefined,
  ) {
    this.close = source.close;
    source.onReady = () => this.onReady();
  }

  get hasFallenBehind(): boolean {
    return this.source.hasFallenBehind;
  }

  push(item: WatchItem): void {
    this.source.push(item);
  }

  take(bytesMax: number): WatchItem[] {
    while (!this.isWaiting && this.ready.length === 0) {
      const items = this.source.take(bytesMax);
      if (items.length === 0) break;
      try {
        this.read(items);
      } catch (error) {
        this.ready = [failure(error)];
      }
    }
    return this.ready.splice(0);
  }

  private read(items: WatchItem[]): void {
    const stored = items.flatMap((item) => {
      if (!("object" in item)) return [];
      return this.isSelected && item.previous ? [item.object, item.previous] : item.object;
    });
    const replaced = (shown: readonly StoredObject[]) => {
      if (shown === stored && !this.isSelected) return items;
      const byStored = new Map(stored.map((each, index) => [each, shown[index]]));
      return items.flatMap((item) => this.asShown(item, (each) => byStored.get(each) ?? each) ?? []);
    };
    const shown = this.custom.read(stored);
    if (!(shown instanceof Promise)) {
      this.ready = replaced(shown);
      return;
    }
    this.isWaiting = true;
    void shown
      .then(replaced, (error: unknown) => [failure(error)])
      .then((ready) => {
        [this.ready, this.isWaiting] = [ready, false];
        this.onReady();
      });
  }

  /** An object that enters or leaves the selection is added or deleted, as it is with labels. */
  private asShown(item: WatchItem, show: (stored: StoredObject) => StoredObject): WatchItem | undefined {
    if (!("object" in item)) return item;
    const object = show(item.object);
    if (!this.isSelected) return { type: item.type, object };
    const previous = item.previous && show(item.previous);
    const wasSelected = previous !== undefined && this.isSelected(previous);
    if (item.type === "DELETED") return wasSelected ? { type: "DELETED", object } : undefined;
    if (this.isSelected(object)) return { type: wasSelected ? "MODIFIED" : "ADDED", object };
    return wasSelected ? { type: "DELETED", object: previous.at(object.revision) } : undefined;
  }
}

function failure(error: unknown): WatchItem {
  return {
    type: "ERROR",
    error: error instanceof StatusError ? error : new StatusError(500, "InternalError", String(error)),
  };
}
