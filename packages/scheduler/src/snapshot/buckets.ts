const EMPTY: ReadonlySet<never> = new Set();

/** Sets of items by key. */
export class Buckets<T> {
  private readonly sets = new Map<string, Set<T>>();

  get isEmpty(): boolean {
    return this.sets.size === 0;
  }

  get(key: string): ReadonlySet<T> {
    return this.sets.get(key) ?? EMPTY;
  }

  add(key: string, item: T): void {
    const set = this.sets.get(key);
    if (set) set.add(item);
    else this.sets.set(key, new Set([item]));
  }

  delete(key: string, item: T): void {
    const set = this.sets.get(key);
    if (set?.delete(item) && set.size === 0) this.sets.delete(key);
  }
}
