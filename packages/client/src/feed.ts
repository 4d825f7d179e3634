import {
  type ApiList,
  type ApiObject,
  isGone,
  qualifiedName,
  type Resource,
  type ResourceEvent,
  StatusError,
} from "@reddwarf/core";
import { backoffMs, pause } from "./backoff";
import type { Client } from "./client";
import type { Logger } from "./logger";
import { lean, type ListOptions, listRequest, watchRequest } from "./reads";
import type { SharedSocket } from "./shared-socket";
import type { WatchMeter } from "./watch-meter";
import type { WatchListener } from "./watch-socket";
import { aborted } from "./work-queue";

/** Where a feed goes: a list, then each change, and after a gap a list again. */
export interface Sink<T, Kept = T> {
  /** What to keep of a listed object until its list is complete, if anything. */
  pick(object: T): Kept | undefined;
  replace(listed: Kept[]): void;
  apply(event: ResourceEvent<T>): void;
  /** The server then needn't send them. */
  readonly dropsManagedFields?: boolean;
  /** It has now had every change up to this version. */
  reach?(resourceVersion: string): void;
  /** A promise while it wants no more. What is already on its way still comes. */
  heldUntil?(): Promise<void> | undefined;
}

export interface FeedEnvironment {
  readonly client: Client;
  readonly logger: Logger;
  readonly signal: AbortSignal;
  readonly meter: WatchMeter;
  readonly sharedSocket: () => Promise<SharedSocket | undefined>;
}

const RECONNECT = { firstMs: 50, maxMs: 3000 };
/** A watch that lasted this long was healthy, so its end starts the back-off afresh. */
const HEALTHY_MS = 1000;

/** Keeps a sink in step with the server: a dropped connection resumes, and an expired one lists again. */
export class Feed<T extends ApiObject, Kept> {
  /** Undefined while the sink needs a list. */
  private resumeAt: string | undefined;
  /** Another server serves the kind, so the shared socket can't carry its watch. */
  private isAggregated = false;
  private stopping: Promise<void> | undefined;

  constructor(
    private readonly resource: Resource<T>,
    private readonly options: ListOptions,
    private readonly sink: Sink<T, Kept>,
    private readonly environment: FeedEnvironment,
  ) {}

  /** Resolves when the signal has fired. */
  async run(): Promise<void> {
    const { logger, signal, meter } = this.environment;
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
        if (isGone(error)) {
          this.resumeAt = undefined;
          meter.relists++;
        } else if (error instanceof StatusError && error.code === 421 && !this.isAggregated) {
          this.isAggregated = true;
          this.resumeAt = undefined;
        } else if (isNews && !isStopped()) {
          const resource = qualifiedName(this.resource);
          logger.warn({ resource, error: String(error) }, "watch failed; retrying");
        }
      }
      if (Date.now() - began > HEALTHY_MS) failures = 1;
      await pause(backoffMs(RECONNECT, failures), signal);
      const hold = this.sink.heldUntil?.();
      if (hold) await Promise.race([hold, (this.stopping ??= aborted(signal))]);
      if (!isStopped()) meter.restarts++;
    }
  }

  /** On the shared socket the list comes as part of the watch, and takes no connection of its own. */
  private async follow(): Promise<void> {
    const { client, signal, meter, sharedSocket } = this.environment;
    const socket = this.isAggregated ? undefined : await sharedSocket();
    if (!socket && this.resumeAt === undefined) {
      const { path, accept } = listRequest(this.resource, this.options);
      const { items, metadata } = (await client.transport.readAndHangUp(path, accept)) as ApiList<T>;
      this.sink.replace(items.flatMap((object) => this.sink.pick(object) ?? []));
      this.reach(metadata.resourceVersion);
    }
    const heldUntil = () => this.sink.heldUntil?.();
    const options = { ...this.options, resourceVersion: this.resumeAt, signal, heldUntil };
    const listsFirst = this.resumeAt === undefined;
    if (!socket) return meter.connectedDuring(client.watch(this.resource, options, this.listener(false)));
    const { path, accept } = watchRequest(this.resource, options, listsFirst);
    const request = { path, accept: this.sink.dropsManagedFields ? lean(accept) : accept };
    return socket.watch(request, this.listener(listsFirst), options);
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
        this.environment.meter.events++;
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
