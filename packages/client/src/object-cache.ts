import { type ApiObject, keyOf, type ResourceEvent } from "@reddwarf/core";

/** Finds objects by a value derived from them, such as their owner or their node. */
export type Index<T> = (value: string) => T[];

type Indexer<T> = (object: T) => string | undefined;

/**
 * The objects of one watch, by `namespace/name`. It trails the server, so it may lack a write that was just
 * answered. Its objects are shared by all readers: copy one before changing it.
 */
export class ObjectCache<T extends ApiObject> {
  private readonly objects = new Map<string, T>();
  private readonly indexes = new Map<Indexer<T>, Map<string, Set<T>>>();

  get size(): number {
    return this.objects.size;
  }

  get(key: string): T | undefined {
    return this.objects.get(key);
  }

  list(): T[] {
    return [...this.objects.values()];
  }

  /** Callers that pass the same function share one index. */
  index(indexer: Indexer<T>): Index<T> {
    let buckets = this.indexes.get(indexer);
    if (!buckets) {
      this.indexes.set(indexer, (buckets = new Map<string, Set<T>>()));
      for (const object of this.objects.values()) addTo(buckets, indexer(object), object);
    }
    return (value) => [...(buckets.get(value) ?? [])];
  }

  /** Stores a change, and returns it with what it replaced. */
  apply({ type, object }: ResourceEvent<T>): ResourceEvent<T> {
    const key = keyOf(object.metadata);
    const previous = this.objects.get(key);
    for (const [indexer, buckets] of this.indexes) {
      if (previous) removeFrom(buckets, indexer(previous), previous);
      if (type !== "DELETED") addTo(buckets, indexer(object), object);
    }
    if (type === "DELETED") {
      this.objects.delete(key);
      return { type, object };
    }
    this.objects.set(key, object);
    return previous ? { type: "MODIFIED", object, previous } : { type: "ADDED", object };
  }

  /** Takes on a fresh list whole, and returns the changes that were missed, deletions included. */
  replace(listed: readonly T[]): ResourceEvent<T>[] {
    const uids = new Set(listed.map((object) => object.metadata.uid));
    const gone = this.list().filter((object) => !uids.has(object.metadata.uid));
    const deletions = gone.map((object) => this.apply({ type: "DELETED", object }));
    const changed = listed.filter(
      ({ metadata }) => this.get(keyOf(metadata))?.metadata.resourceVersion !== metadata.resourceVersion,
    );
    return [...deletions, ...changed.map((object) => this.apply({ type: "MODIFIED", object }))];
  }
}

function addTo<T>(buckets: Map<string, Set<T>>, value: string | undefined, object: T): void {
  if (value === undefined) return;
  const bucket = buckets.get(value);
  if (bucket) bucket.add(object);
  else buckets.set(value, new Set([object]));
}

function removeFrom<T>(buckets: Map<string, Set<T>>, value: string | undefined, object: T): void {
  if (value === undefined) return;
  const bucket = buckets.get(value);
  if (bucket?.delete(object) && bucket.size === 0) buckets.delete(value);
}
