import { expired } from "../errors";
import { NODE_FIELD, type StoredObject, type Traits } from "../stored-object";
import { Deque } from "./deque";
import {
  bucketOf,
  Buckets,
  EVERYTHING,
  isSelected,
  namespaceBucket,
  nodeBucket,
  type Selection,
} from "./selection";
import { type Change, Watcher } from "./watcher";

/** The objects of one kind, their recent changes, and who is watching them. */
export class Collection {
  /** Every change after this revision is in `changes`. */
  keptSince = 0;
  private readonly objects = new Map<string, StoredObject>();
  private readonly objectBuckets = new Buckets<StoredObject>();
  private readonly changes = new Deque<Change>();
  private readonly watchers = new Buckets<Watcher>();

  constructor(readonly traits: Traits) {}

  get size(): number {
    return this.objects.size;
  }

  get changedAt(): number {
    return this.changes.at(this.changes.length - 1)?.object.revision ?? this.keptSince;
  }

  get(key: string): StoredObject | undefined {
    return this.objects.get(key);
  }

  /** In no order. With `revision`, the objects as they were then. */
  select(selection: Selection, revision = Infinity): StoredObject[] {
    if (this.size === 0 && revision === Infinity) return [];
    const bucket = bucketOf(selection);
    const current = bucket === EVERYTHING ? this.objects.values() : this.objectBuckets.get(bucket);
    const selected: StoredObject[] = [];
    for (const object of current)
      if (object.revision <= revision && isSelected(selection, object)) selected.push(object);
    for (const { previous } of this.changesAfter(revision)) {
      if (previous && previous.revision <= revision && isSelected(selection, previous))
        selected.push(previous);
    }
    return selected;
  }

  /** Throws 410 if some of them are no longer kept. */
  changesAfter(revision: number): Change[] {
    if (revision < this.keptSince) throw expired(revision, this.keptSince);
    const later: Change[] = [];
    for (let index = this.changes.length - 1; ; index--) {
      const change = this.changes.at(index);
      if (!change || change.object.revision <= revision) return later.reverse();
      later.push(change);
    }
  }

  /** Sets or removes the current version of a key, and returns the one that it replaces. */
  replace(key: string, object: StoredObject | undefined): StoredObject | undefined {
    const replaced = this.objects.get(key);
    if (replaced) for (const bucket of this.bucketsOf(replaced)) this.objectBuckets.delete(bucket, replaced);
    if (object) for (const bucket of this.bucketsOf(object)) this.objectBuckets.add(bucket, object);
    if (object) this.objects.set(key, object);
    else this.objects.delete(key);
    return replaced;
  }

  /** Keeps a change and offers it to the watchers. Adds those that took it to `ready`. */
  publish(change: Change, ready: Set<Watcher>): void {
    this.changes.push(change);
    const { object, previous } = change;
    const buckets = this.bucketsOf(object);
    if (previous)
      for (const left of this.bucketsOf(previous)) if (!buckets.includes(left)) buckets.push(left);
    buckets.push(EVERYTHING);
    for (const bucket of buckets)
      for (const watcher of this.watchers.get(bucket)) if (watcher.offer(change)) ready.add(watcher);
  }

  forgetOldestChange(): Change | undefined {
    const change = this.changes.shift();
    if (change) this.keptSince = change.object.revision;
    return change;
  }

  addWatcher(selection: Selection): Watcher {
    const bucket = bucketOf(selection);
    const watcher: Watcher = new Watcher(selection, () => this.watchers.delete(bucket, watcher));
    this.watchers.add(bucket, watcher);
    return watcher;
  }

  allWatchers(): Watcher[] {
    return this.watchers.all();
  }

  private bucketsOf(object: StoredObject): string[] {
    const inNamespace = namespaceBucket(object.namespace);
    return this.traits.selectableFields?.[NODE_FIELD]
      ? [inNamespace, nodeBucket(object.field(NODE_FIELD))]
      : [inNamespace];
  }
}
