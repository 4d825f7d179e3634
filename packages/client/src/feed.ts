import { type ApiObject, isGone, qualifiedName, type Resource, type ResourceEvent } from "@reddwarf/core";
import { backoffMs, pause } from "./backoff";
import type { Client } from "./client";
import type { Logger } from "./logger";
import { type ListOptions, watchRequest } from "./reads";
import type { SharedSocket } from "./shared-socket";
import type { WatchListener } from "./watch-socket";

/** Where a feed goes: a list, then each change, and after a gap a list again. */
export interface Sink<T, Kept = T> {
  /** What to keep of a listed object until its list is complete, if anything. */
  pick(object: T): Kept | undefined;
  replace(listed: Kept[]): void;
  apply(event: ResourceEvent<T>): void;
  /** It has now had every change up to this version. */
  reach?(resourceVersion: string): void;
}

export interface FeedEnvironment {
  readonly client: Client;
  readonly logger: Logger;
  readonly signal: AbortSignal;
  readonly sharedSocket: () => Promise<SharedSocket | undefined>;
}

const RECONNECT = { firstMs: 50, maxMs: 3000 };
/** A watch that lasted this long was healthy, so its end starts the back-off afresh. */
const HEALTHY_MS = 1000;

/** Keeps a sink in step with the server: a dropped connection resumes, and an expired one lists again. */
export class Feed<T extends ApiObject, Kept> {
  /** Undefined while the sink needs a list. */
  private resumeAt: string | undefined;

  constructor(
    private readonly resource: Resource<T>,
    private readonly options: ListOptions,
    private readonly sink: Sink<T, Kept>,
    private readonly environment: FeedEnvironment,
  ) {}

  /** Resolves when the signal has fired. */
  async run(): Promise<void> {
    const { logger, signal } = this.environment;
    const isStopped = () => signal.aborted;
    let lastFailure: string | undefined;
    for (let failures = 1; !isStopped(); failures++) {
      const began = Date.now();
      try {
        await this.follow();
        lastFailure = undefined;
      } catch (error) {
        // An outage is told once, however many tries it takes.
        const isNews = String(error) !== lastFailure || Date.now() - began > HEALTHY_MS;
        lastFailure = String(error);
        if (isGone(error)) this.resumeAt = undefined;
        else if (isNews && !isStopped())
          logger.warn(
            { resource: qualifiedName(this.resource), error: String(error) },
            "watch failed; retrying",
          );
      }
      if (Date.now() - began > HEALTHY_MS) failures = 1;
      await pause(backoffMs(RECONNECT, failures), signal);
    }
  }

  /** On the shared socket the list comes as part of the watch, and takes no connection of its own. */
  private async follow(): Promise<void> {
    const { client, signal, sharedSocket } = this.environment;
    const socket = await sharedSocket();
    if (!socket && this.resumeAt === undefined) {
      const { items, metadata } = await client.list(this.resource, this.options);
      this.sink.replace(items.flatMap((object) => this.sink.pick(object) ?? []));
      this.reach(metadata.resourceVersion);
    }
    const options = { ...this.options, resourceVersion: this.resumeAt, signal };
    const listsFirst = this.resumeAt === undefined;
    await (socket
      ? socket.watch(watchRequest(this.resource, options, listsFirst), this.listener(listsFirst), signal)
      : client.watch(this.resource, options, this.listener(false)));
  }

  private listener(listsFirst: boolean): WatchListener<T> {
    let listed: Kept[] | undefined = listsFirst ? [] : undefined;
    return (event) => {
      if (event.type === "BOOKMARK") {
        // Our server queues bookmarks behind the whole list, so the first one is its end.
        if (listed) this.sink.replace(listed);
        listed = undefined;
      } else if (listed) {
        const kept = this.sink.pick(event.object);
        if (kept !== undefined) listed.push(kept);
        return;
      } else {
        this.sink.apply(event);
      }
      this.reach(event.object.metadata.resourceVersion);
    };
  }

  private reach(resourceVersion: string): void {
    this.resumeAt = resourceVersion;
    this.sink.reach?.(resourceVersion);
  }
}
