import { type ApiObject, qualifiedName, type Resource } from "@reddwarf/core";
import { Feed, type FeedEnvironment, type Sink } from "./feed";
import { JoinedWatch, type Namespaces } from "./joined-watch";
import { resourcePath, type Scope } from "./paths";
import type { ListOptions } from "./reads";
import { SharedSocket } from "./shared-socket";
import { type SharedWatch, SingleWatch } from "./shared-watch";
import type { Subscriber } from "./subscription";
import { type Metric, WatchMeter, watchMetrics, type WatchStats } from "./watch-meter";

export interface WatchSetOptions extends Pick<FeedEnvironment, "client" | "logger" | "signal"> {
  /** Where a namespaced kind is watched when no namespace is named. Without any, in the whole cluster. */
  readonly namespaces?: readonly string[];
}

type AnyWatch = Pick<SharedWatch<ApiObject>, "synced" | "stopped"> & { readonly resource: Resource<unknown> };

/**
 * The watches of one identity: one watch and one cache for each kind, namespace and selector. They share one
 * WebSocket where the server offers that, and have one each elsewhere.
 */
export class WatchSet {
  private readonly watches = new Map<string, AnyWatch>();
  private readonly joined = new Map<string, AnyWatch>();
  private readonly selectors = new Map<string, string>();
  private readonly namespaces: Namespaces | undefined;
  private readonly environment: FeedEnvironment;
  private socket: Promise<SharedSocket | undefined> | undefined;

  constructor({ client, logger, signal, namespaces }: WatchSetOptions) {
    const [first, ...others] = new Set(namespaces);
    if (namespaces?.includes("")) throw new TypeError("a namespace to watch has an empty name");
    this.namespaces = first === undefined ? undefined : [first, ...others];
    const sharedSocket = () => (this.socket ??= this.openSocket());
    this.environment = { client, logger, signal, meter: new WatchMeter(), sharedSocket };
  }

  get size(): number {
    return this.watches.size;
  }

  /** Makes every watch of a kind see only the objects that a label selector matches. */
  narrow(resource: Resource<unknown>, labelSelector: string): void {
    const kind = qualifiedName(resource);
    if (this.selectors.get(kind) === labelSelector) return;
    const isWatched = [...this.watches.values()].some((watch) => qualifiedName(watch.resource) === kind);
    if (isWatched || this.selectors.has(kind))
      throw new Error(`${kind} can be narrowed only once, and before anything watches it`);
    this.selectors.set(kind, labelSelector);
  }

  /** Starts the watch on first use. It runs until the set's signal fires. */
  watch<T extends ApiObject>(resource: Resource<T>, scope: Scope = {}): SharedWatch<T> {
    const { namespaces } = this;
    if (!namespaces || !resource.namespaced || scope.namespace) return this.single(resource, scope);
    const watchIn = (namespace: string) => this.single(resource, { ...scope, namespace });
    return once(this.joined, keyOf(resource, scope), () => new JoinedWatch(resource, namespaces, watchIn));
  }

  /** Subscribes to a kind in all the set's namespaces. Returns a function that ends this. */
  subscribeAll<T extends ApiObject>(
    resource: Resource<T>,
    subscriber: Subscriber<T>,
    scope: Omit<Scope, "namespace"> = {},
  ): () => void {
    return this.watch(resource, scope).subscribe(subscriber);
  }

  /** A watch with a single owner, who cuts each object down to what it needs before it is cached. */
  watchTrimmed<T extends ApiObject>(
    resource: Resource<T>,
    scope: Scope,
    trim: (object: T) => T,
    { dropsManagedFields = false } = {},
  ): SharedWatch<T> {
    const watchIn = (namespace?: string) =>
      new SingleWatch(
        resource,
        this.narrowed(resource, { ...scope, namespace }),
        this.environment,
        trim,
        dropsManagedFields,
      );
    return this.namespaces && resource.namespaced && !scope.namespace
      ? new JoinedWatch(resource, this.namespaces, watchIn)
      : watchIn(scope.namespace);
  }

  /** Whether all objects of a kind are cached already. */
  has(resource: Resource): boolean {
    return this.watches.has(resourcePath(resource)) && !this.selectors.has(qualifiedName(resource));
  }

  /**
   * A watch of just what `options` say, without a cache, for a reader that keeps little. Resolves when its
   * signal, or the set's, has fired.
   */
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

  stats(): WatchStats {
    return this.environment.meter.read();
  }

  /** The same figures for Prometheus, named `PREFIX_watch_…`. */
  metrics(prefix: string): Metric[] {
    return watchMetrics(prefix, () => this.stats());
  }

  private single<T extends ApiObject>(resource: Resource<T>, scope: Scope): SingleWatch<T> {
    const start = () => new SingleWatch(resource, this.narrowed(resource, scope), this.environment);
    return once(this.watches, keyOf(resource, scope), start);
  }

  private narrowed(resource: Resource<unknown>, scope: Scope): Scope {
    const selectors = [this.selectors.get(qualifiedName(resource)), scope.labelSelector];
    return { ...scope, labelSelector: selectors.filter(Boolean).join(",") };
  }

  private openSocket(): Promise<SharedSocket | undefined> {
    const { client, signal, meter } = this.environment;
    const opening = SharedSocket.open(client.transport, signal);
    const forget = () => (this.socket = undefined);
    void opening.then((socket) => socket && meter.connectedDuring(socket.closed).then(forget), forget);
    return opening;
  }
}

function keyOf(resource: Resource<unknown>, { namespace, labelSelector, fieldSelector }: Scope): string {
  return resourcePath(resource, { namespace }, { labelSelector, fieldSelector });
}

/** A key names its kind, so what is filed under it has the type that `start` gives. */
function once<W extends AnyWatch>(watches: Map<string, AnyWatch>, key: string, start: () => W): W {
  if (!watches.has(key)) watches.set(key, start());
  return watches.get(key) as W;
}
