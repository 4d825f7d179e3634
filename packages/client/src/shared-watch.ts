import { type ApiObject, qualifiedName, type Resource, type ResourceEvent } from "@reddwarf/core";
import { Feed, type FeedEnvironment, type Sink } from "./feed";
import { ObjectCache } from "./object-cache";
import type { Scope } from "./paths";

export type Subscriber<T> = (event: ResourceEvent<T>) => void;

/** A cache that is kept in step with the server, and those who are told of its changes. */
export class SharedWatch<T extends ApiObject> {
  readonly cache = new ObjectCache<T>();
  /** Resolves once the cache holds its first list, or the watch is stopped. */
  readonly synced: Promise<void>;
  readonly stopped: Promise<void>;
  private readonly subscribers = new Set<Subscriber<T>>();
  private readonly waiters = new Set<{ version: number; resolve: () => void }>();
  private version = 0;

  constructor(
    readonly resource: Resource<T>,
    scope: Scope,
    private readonly environment: FeedEnvironment,
    trim: (object: T) => T = slim,
  ) {
    const sink: Sink<T> = {
      pick: trim,
      replace: (listed) => {
        for (const event of this.cache.replace(listed)) this.publish(event);
      },
      apply: ({ type, object }) => this.publish(this.cache.apply({ type, object: trim(object) })),
      reach: (resourceVersion) => this.reach(Number(resourceVersion)),
    };
    this.synced = new Promise((resolve) => this.waiters.add({ version: 0, resolve }));
    this.stopped = new Feed(resource, scope, sink, environment).run().finally(() => this.reach(Infinity));
  }

  /** Replays the cache as ADDED events, then passes on each change. Returns a function that ends this. */
  subscribe(subscriber: Subscriber<T>): () => void {
    for (const object of this.cache.list()) subscriber({ type: "ADDED", object });
    this.subscribers.add(subscriber);
    return () => this.subscribers.delete(subscriber);
  }

  /**
   * Resolves once the cache shows a write, given the object that answered it, or the watch is stopped.
   * A controller that waits for this never acts twice on what it has already changed.
   */
  async shows(written: T | undefined): Promise<void> {
    const version = Number(written?.metadata.resourceVersion);
    if (version > this.version) await new Promise<void>((resolve) => this.waiters.add({ version, resolve }));
  }

  private reach(version: number): void {
    this.version = version;
    for (const waiter of this.waiters) {
      if (waiter.version > version) continue;
      this.waiters.delete(waiter);
      waiter.resolve();
    }
  }

  private publish(event: ResourceEvent<T>): void {
    for (const subscriber of this.subscribers) {
      try {
        subscriber(event);
      } catch (err) {
        // One subscriber's bug must not cost the others their event.
        this.environment.logger.error({ resource: qualifiedName(this.resource), err }, "a subscriber failed");
      }
    }
  }
}

/** `managedFields` can be half of an object, and a server keeps them when an update leaves them out. */
function slim<T extends ApiObject>(object: T): T {
  if (object.metadata.managedFields) object.metadata.managedFields = undefined;
  return object;
}
