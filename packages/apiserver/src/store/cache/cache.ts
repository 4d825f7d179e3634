import type { LogEntry, Position, Versioned } from "../backend";
import { collectionIn, StoredObject, type Traits } from "../stored-object";
import { Collection } from "./collection";
import { Deque } from "./deque";
import type { Change, Watcher } from "./watcher";

export interface CacheOptions {
  readonly traitsOf: (collection: string) => Traits;
  /** How much of the recent changes is kept, for watches to resume from. */
  readonly logBytesMax: number;
}

/** A change whose object is at hand, and needs no decoding. */
export interface Commit {
  readonly batch: string;
  readonly deleted: boolean;
  readonly object: StoredObject;
}

/** Every object as of one position in the log. It has one writer, the Follower, and does no I/O. */
export class Cache {
  position: Position = { revision: 0, batch: "" };
  /** The watchers that have been given something since they were last woken. */
  readonly ready = new Set<Watcher>();
  private readonly collections = new Map<string, Collection>();
  private readonly claims = new Set<string>();
  /** Whose each kept change is, oldest first. A quiet kind so keeps its history while a busy one loses its own. */
  private readonly changeOrder = new Deque<Collection>();
  private changeBytes = 0;
  private keptSince = 0;

  constructor(private readonly options: CacheOptions) {}

  collection(name: string): Collection {
    let collection = this.collections.get(name);
    if (!collection) {
      this.collections.set(name, (collection = new Collection(this.options.traitsOf(name))));
      collection.keptSince = this.keptSince;
    }
    return collection;
  }

  get objectCount(): number {
    return [...this.collections.values()].reduce((sum, { size }) => sum + size, 0);
  }

  allWatchers(): Watcher[] {
    return [...this.collections.values()].flatMap((collection) => collection.allWatchers());
  }

  isClaimed(claim: string): boolean {
    return this.claims.has(claim);
  }

  /** Takes an object from a scan. Replaying the log then mends whatever changed during that scan. */
  restore(key: string, { revision, value }: Versioned): void {
    const collection = this.collection(collectionIn(key));
    collection.replace(key, StoredObject.decode(key, revision, value, collection.traits));
  }

  /** Declares where the kept log begins, before its first entry is applied. */
  beginAfter(revision: number): void {
    this.keptSince = revision;
    for (const collection of this.collections.values()) collection.keptSince = revision;
  }

  apply(entry: LogEntry): void {
    this.position = { revision: entry.revision, batch: entry.batch };
    if (entry.op === "begin") return;
    const { key, revision, value } = entry;
    const collection = this.collection(collectionIn(key));
    const deleted = entry.op === "delete";
    const object = StoredObject.decode(key, revision, value, collection.traits);
    const replaced = collection.replace(key, deleted ? undefined : object);
    // They differ only in a replay, where the cache may hold a later version than the entry replaced.
    const previous =
      replaced?.revision === entry.previous?.revision
        ? replaced
        : entry.previous &&
          StoredObject.decode(key, entry.previous.revision, entry.previous.value, collection.traits);
    this.record(collection, { deleted, object, previous });
  }

  /** It must be the next after `position`. */
  applyCommit({ batch, deleted, object }: Commit): void {
    this.position = { revision: object.revision, batch };
    const collection = this.collection(collectionIn(object.key));
    const previous = collection.replace(object.key, deleted ? undefined : object);
    this.record(collection, { deleted, object, previous });
  }

  private record(collection: Collection, change: Change): void {
    const { deleted, object, previous } = change;
    for (const claim of previous?.claims ?? []) this.claims.delete(claim);
    if (!deleted) for (const claim of object.claims) this.claims.add(claim);

    collection.publish(change, this.ready);
    this.changeOrder.push(collection);
    this.changeBytes += object.json.length;
    while (this.changeBytes > this.options.logBytesMax) {
      this.changeBytes -= this.changeOrder.shift()?.forgetOldestChange()?.object.json.length ?? 0;
    }
  }

  /** Ends a load: from here on, `apply` keeps the claims. */
  recountClaims(): void {
    this.claims.clear();
    for (const collection of this.collections.values()) {
      if (collection.traits.claims)
        for (const claim of collection.select({}).flatMap(({ claims }) => claims)) this.claims.add(claim);
    }
  }
}
