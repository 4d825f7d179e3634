import type { ApiObject, Resource } from "@reddwarf/core";
import { resourcePath, type Scope } from "./paths";
import { SharedWatch, type WatchEnvironment } from "./shared-watch";

/** The watches of one identity: one connection and one cache for each kind, namespace and selector. */
export class WatchSet {
  private readonly watches = new Map<string, Pick<SharedWatch<ApiObject>, "synced" | "stopped">>();

  constructor(private readonly environment: WatchEnvironment) {}

  get size(): number {
    return this.watches.size;
  }

  /** Starts the watch on first use. It runs until the set's signal fires. */
  watch<T extends ApiObject>(resource: Resource<T>, scope: Scope = {}): SharedWatch<T> {
    const { namespace, labelSelector, fieldSelector } = scope;
    const key = resourcePath(resource, { namespace }, { labelSelector, fieldSelector });
    if (!this.watches.has(key)) this.watches.set(key, new SharedWatch(resource, scope, this.environment));
    return this.watches.get(key) as SharedWatch<T>;
  }

  /** Resolves once every watch asked for so far has its first list, or the set is stopped. */
  async synced(): Promise<void> {
    await Promise.all([...this.watches.values()].map((watch) => watch.synced));
  }

  async stopped(): Promise<void> {
    await Promise.all([...this.watches.values()].map((watch) => watch.stopped));
  }
}
