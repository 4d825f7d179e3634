import { type ApiObject, qualifiedName, type Resource, type ResourceEvent } from "@reddwarf/core";
import { Feed, type FeedEnvironment, type Sink } from "./feed";
import { ObjectCache } from "./object-cache";
import type { Scope } from "./paths";
import { type Subscriber, Subscription } from "./subscription";

/** A cache that is kept in step with the server, and those who are told of its changes. */
export interface SharedWatch<T extends ApiObject> {
  readonly resource: Resource<T>;
  readonly cache: ObjectCache<T>;
  /** Resolves once the cache holds its first list, or the watch is stopped. */
  readonly synced: Promise<void>;
  readonly stopped: Promise<void>;
  /** Replays the cache as ADDED events, then passes on each change. Returns a function that ends this. */
  subscribe(subscriber: Subscriber<T>): () => void;
  /**
   * Resolves once the cache shows a write, given the object that answered it, or the watch is stopped.
   * A controller that waits for this never acts twice on what it has already changed.
   */
  shows(written: ApiObject | undefined): Promise<void>;
}

/** One watch on the server: of one namespace, or of the whole cluster. */
export class SingleWatch<T extends ApiObject> implements SharedWatch<T> {
  readonly cache = new ObjectCache<T>();
  readonly synced: Promise<void>;
  readonly stopped: Promise<void>;
  /** Replaced and never changed, so one who subscribes during a delivery doesn't get that event twice. */
  private subscriptions: readonly Subscription<T>[] = [];
  private readonly waiters = new Set<{ version: number; resolve: () => void }>();
  private version = 0;
  private hold: { readonly over: Promise<void>; readonly end: () => void } | undefined;

  constructor(
    readonly resource: Resource<T>,
    scope: Scope,
    private readonly environment: FeedEnvironment,
    trim: (object: T) => T = slim,
    dropsManagedFields = trim === slim,
  ) {
    const sink: Sink<T> = {
      pick: trim,
      dropsManagedFields,
      replace: (listed) => {
        const audience = this.subscriptions;
        for (const event of this.cache.replace(listed)) publish(event, audience);
      },
      apply: ({ type, object }) =>
        publish(this.cache.apply({ type, object: trim(object) }), this.subscriptions),
      reach: (resourceVersion) => this.reach(Number(resourceVersion)),
      heldUntil: () => this.heldUntil(),
    };
    this.synced = new Promise((resolve) => this.waiters.add({ version: 0, resolve }));
    this.stopped = new Feed(resource, scope, sink, environment).run().finally(() => {
      this.reach(Infinity);
      for (const subscription of this.subscriptions) subscription.end();
    });
  }

  subscribe(subscriber: Subscriber<T>): () => void {
    return SingleWatch.subscribeTo([this], subscriber);
  }

  /** One subscription to several watches of a kind, whose events take turns. */
  static subscribeTo<T extends ApiObject>(
    watches: readonly [SingleWatch<T>, ...SingleWatch<T>[]],
    subscriber: Subscriber<T>,
  ): () => void {
    const [{ resource, environment }] = watches;
    // One subscriber's bug must not cost the others their event.
    const subscription = new Subscription(subscriber, (err) =>
      environment.logger.error({ resource: qualifiedName(resource), err }, "a subscriber failed"),
    );
    environment.meter.subscriptions.add(subscription);
    for (const watch of watches) {
      for (const object of watch.cache.list()) subscription.push({ type: "ADDED", object });
      subscription.onRelief.add(() => watch.reconsiderHold());
      watch.subscriptions = [...watch.subscriptions, subscription];
    }
    return () => {
      environment.meter.subscriptions.delete(subscription);
      for (const watch of watches)
        watch.subscriptions = watch.subscriptions.filter((other) => other !== subscription);
      subscription.end();
    };
  }

  async shows(written: ApiObject | undefined): Promise<void> {
    const version = Number(written?.metadata.resourceVersion);
    if (!(version > this.version)) return;
    await new Promise<void>((resolve) => {
      this.waiters.add({ version, resolve });
      this.reconsiderHold();
    });
  }

  /** Not while someone waits for a write: that may be the slow subscriber itself. */
  private mustHold(): boolean {
    return this.waiters.size === 0 && this.subscriptions.some(({ isFull }) => isFull);
  }

  private heldUntil(): Promise<void> | undefined {
    if (!this.hold && this.mustHold()) {
      let end!: () => void;
      const over = new Promise<void>((resolve) => (end = resolve));
      this.hold = { over, end };
    }
    return this.hold?.over;
  }

  private reconsiderHold(): void {
    if (this.mustHold()) return;
    this.hold?.end();
    this.hold = undefined;
  }

  private reach(version: number): void {
    this.version = version;
    for (const waiter of this.waiters) {
      if (waiter.version > version) continue;
      this.waiters.delete(waiter);
      waiter.resolve();
    }
  }
}

function publish<T>(event: ResourceEvent<T>, audience: readonly Subscription<T>[]): void {
  for (const subscription of audience) subscription.push(event);
}

/** `managedFields` can be half of an object, and a server keeps them when an update leaves them out. */
function slim<T extends ApiObject>(object: T): T {
  if (object.metadata.managedFields) object.metadata.managedFields = undefined;
  return object;
}
