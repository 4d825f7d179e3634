import type { OwnerReference, Resource, StoredMeta } from "@reddwarf/core";

export const ORPHAN = "orphan";
export const FOREGROUND = "foregroundDeletion";

/** The little that the collector knows of an object. */
export interface Item extends Pick<StoredMeta, "name" | "namespace" | "uid" | "resourceVersion"> {
  readonly resource: Resource;
  readonly owners: readonly OwnerReference[];
  readonly finalizers: readonly string[];
  readonly isDeleting: boolean;
}

const NONE: readonly never[] = [];

export function itemOf(resource: Resource, metadata: StoredMeta): Item {
  const {
    name,
    namespace,
    uid,
    resourceVersion,
    ownerReferences: owners = NONE,
    finalizers = NONE,
  } = metadata;
  return {
    resource,
    name,
    namespace,
    uid,
    resourceVersion,
    owners,
    finalizers,
    isDeleting: Boolean(metadata.deletionTimestamp),
  };
}

/** Whether an object has owners, or is waiting for the collector. No other needs to be kept. */
export function isOfInterest({ ownerReferences, deletionTimestamp, finalizers = [] }: StoredMeta): boolean {
  return (
    Boolean(ownerReferences?.length) ||
    (Boolean(deletionTimestamp) && (finalizers.includes(ORPHAN) || finalizers.includes(FOREGROUND)))
  );
}

export const awaitsDependents = ({ isDeleting, finalizers }: Item) =>
  isDeleting && finalizers.includes(FOREGROUND);

/** Who owns what, by uid. An owner need not be in it. */
export class Graph {
  private readonly items = new Map<string, Item>();
  private readonly dependents = new Map<string, Set<Item>>();

  get(uid: string): Item | undefined {
    return this.items.get(uid);
  }

  all(): Iterable<Item> {
    return this.items.values();
  }

  hasDependents(uid: string): boolean {
    return this.dependents.has(uid);
  }

  dependentsOf(uid: string): Iterable<Item> {
    return this.dependents.get(uid) ?? NONE;
  }

  /** Stores or removes an item, and returns the one that was there. */
  set(uid: string, item: Item | undefined): Item | undefined {
    const previous = this.items.get(uid);
    if (item) {
      this.items.set(uid, item);
      for (const owner of item.owners)
        this.dependents.set(owner.uid, (this.dependents.get(owner.uid) ?? new Set<Item>()).add(item));
    } else {
      this.items.delete(uid);
    }
    for (const owner of previous?.owners ?? NONE) {
      const siblings = this.dependents.get(owner.uid);
      if (previous && siblings?.delete(previous) && siblings.size === 0) this.dependents.delete(owner.uid);
    }
    return previous;
  }

  /** Whether a foreground deletion must go on waiting. It doesn't wait for what is, in turn, waiting for it. */
  isBlocked(item: Item): boolean {
    for (const blocker of this.blockersOf(item)) if (!this.waitsFor(blocker, item)) return true;
    return false;
  }

  private waitsFor(first: Item, last: Item): boolean {
    const reached = new Set([first]);
    for (const item of reached) {
      if (item === last) return true;
      if (awaitsDependents(item)) for (const blocker of this.blockersOf(item)) reached.add(blocker);
    }
    return false;
  }

  private *blockersOf({ uid }: Item): Iterable<Item> {
    for (const dependent of this.dependentsOf(uid)) {
      if (dependent.owners.some((owner) => owner.uid === uid && owner.blockOwnerDeletion)) yield dependent;
    }
  }
}
