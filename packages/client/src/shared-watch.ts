import { type ApiObject, isGone, qualifiedName, type Resource, type ResourceEvent } from "@reddwarf/core";
import { backoffMs, pause } from "./backoff";
import type { Client } from "./client";
import type { Logger } from "./logger";
import { ObjectCache } from "./object-cache";
import type { Scope } from "./paths";

export type Subscriber<T> = (event: ResourceEvent<T>) => void;

export interface WatchEnvironment {
  readonly client: Client;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

const RECONNECT = { firstMs: 50, maxMs: 3000 };
/** A watch that lasted this long was healthy, so its end starts the back-off afresh. */
const HEALTHY_MS = 1000;

/** Keeps a cache in step with the server: a dropped connection resumes, and an expired one lists again. */
export class SharedWatch<T extends ApiObject> {
  readonly cache = new ObjectCache<T>();
  /** Resolves once the cache holds its first list, or the watch is stopped. */
  readonly synced: Promise<void>;
  readonly stopped: Promise<void>;
  private readonly subscribers = new Set<Subscriber<T>>();
  private readonly waiters = new Set<{ version: number; resolve: () => void }>();
  private markSynced!: () => void;
  /** Where to resume. Undefined while the cache needs a list. */
  private resumeAt: string | undefined;

  constructor(
    readonly resource: Resource<T>,
    private readonly scope: Scope,
    private readonly environment: WatchEnvironment,
    /** Cuts an object down before it is cached. A watch with a single owner can keep less than others. */
    private readonly trim: (object: T) => T = slim,
  ) {
    this.synced = new Promise((resolve) => (this.markSynced = resolve));
    this.stopped = this.run().finally(() => {
      this.markSynced();
      for (const { resolve } of this.waiters) resolve();
    });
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
    if (!(version > Number(this.resumeAt ?? 0)) || this.environment.signal.aborted) return;
    await new Promise<void>((resolve) => this.waiters.add({ version, resolve }));
  }

  private async run(): Promise<void> {
    const { logger, signal } = this.environment;
    const isStopped = () => signal.aborted;
    for (let failures = 1; !isStopped(); failures++) {
      const began = Date.now();
      try {
        if (this.resumeAt === undefined) await this.relist();
        await this.follow();
      } catch (error) {
        if (isGone(error)) this.resumeAt = undefined;
        else if (!isStopped())
          logger.warn(
            { resource: qualifiedName(this.resource), error: String(error) },
            "watch failed; retrying",
          );
      }
      if (Date.now() - began > HEALTHY_MS) failures = 1;
      await pause(backoffMs(RECONNECT, failures), signal);
    }
  }

  private async relist(): Promise<void> {
    const { items, metadata } = await this.environment.client.list(this.resource, this.scope);
    const missed = this.cache.replace(items.map(this.trim));
    this.advance(metadata.resourceVersion);
    for (const event of missed) this.publish(event);
    this.markSynced();
  }

  private follow(): Promise<void> {
    const { client, signal } = this.environment;
    return client.watch(this.resource, { ...this.scope, resourceVersion: this.resumeAt, signal }, (event) => {
      this.advance(event.object.metadata.resourceVersion);
      if (event.type === "BOOKMARK") return;
      this.publish(this.cache.apply({ type: event.type, object: this.trim(event.object) }));
    });
  }

  private advance(resourceVersion: string): void {
    this.resumeAt = resourceVersion;
    for (const waiter of this.waiters) {
      if (waiter.version > Number(resourceVersion)) continue;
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
