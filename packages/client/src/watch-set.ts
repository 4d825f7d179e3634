import type { ApiObject, Resource } from "@reddwarf/core";
import { Feed, type FeedEnvironment, type Sink } from "./feed";
import { resourcePath, type Scope } from "./paths";
import type { ListOptions } from "./reads";
import { SharedSocket } from "./shared-socket";
import { SharedWatch } from "./shared-watch";

/**
 * The watches of one identity: one watch and one cache for each kind, namespace and selector. They share one
 * WebSocket where the server offers that, and have one each elsewhere.
 */
export class WatchSet {
  private readonly watches = new Map<string, Pick<SharedWatch<ApiObject>, "synced" | "stopped">>();
  private readonly environment: FeedEnvironment;
  private socket: Promise<SharedSocket | undefined> | undefined;

  constructor(environment: Omit<FeedEnvironment, "sharedSocket">) {
    this.environment = { ...environment, sharedSocket: () => (this.socket ??= this.openSocket()) };
  }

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

  /** A watch with a single owner, who cuts each object down to what it needs before it is cached. */
  watchTrimmed<T extends ApiObject>(
    resource: Resource<T>,
    scope: Scope,
    trim: (object: T) => T,
  ): SharedWatch<T> {
    return new SharedWatch(resource, scope, this.environment, trim);
  }

  /** Whether all objects of a kind are cached already. */
  has(resource: Resource): boolean {
    return this.watches.has(resourcePath(resource));
  }

  /** A watch without a cache, for a reader that keeps little. Resolves when its signal, or the set's, has fired. */
  feed<T extends ApiObject, Kept>(
    resource: Resource<T>,
    options: ListOptions & { readonly signal?: AbortSignal },
    sink: Sink<T, Kept>,
  ): Promise<void> {
    const { environment } = this;
    const signal = options.signal
      ? AbortSignal.any([options.signal, environment.signal])
      : environment.signal;
    return new Feed(resource, options, sink, { ...environment, signal }).run();
  }

  /** Resolves once every watch asked for so far has its first list, or the set is stopped. */
  async synced(): Promise<void> {
    await Promise.all([...this.watches.values()].map((watch) => watch.synced));
  }

  async stopped(): Promise<void> {
    await Promise.all([...this.watches.values()].map((watch) => watch.stopped));
  }

  private openSocket(): Promise<SharedSocket | undefined> {
    const opening = SharedSocket.open(this.environment.client.transport, this.environment.signal);
    const forget = () => (this.socket = undefined);
    void opening.then((socket) => socket?.closed.then(forget), forget);
    return opening;
  }
}
