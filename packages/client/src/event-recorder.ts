import { randomInt } from "node:crypto";
import {
  type ApiObject,
  apiVersionOf,
  type Draft,
  type Event,
  Events,
  type EventSource,
  type Resource,
  StatusError,
  timestamp,
} from "@reddwarf/core";
import { type Client, ignoreNotFound } from "./client";
import type { Logger } from "./logger";
import { WorkQueue } from "./work-queue";

export interface EventNote {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  /** The part of the object that it concerns, such as `spec.containers{web}`. */
  readonly fieldPath?: string;
}

interface Recorded {
  readonly event: Draft<Event> & { metadata: { name: string }; count: number };
  stored: boolean;
}

const BACKLOG_MAX = 1000;
const REMEMBERED_MAX = 2 * BACKLOG_MAX;
const MESSAGE_LENGTH_MAX = 1024;
const NS_PER_MS = 1_000_000;

let lastStampNs = 0n;

/**
 * An Event's times are whole seconds, within which kubectl keeps the order of the names. So a name ends in a
 * rising count of nanoseconds, whose last digits are random to keep daemons apart.
 */
function nextStamp(): string {
  const nowNs = BigInt(Date.now()) * BigInt(NS_PER_MS) + BigInt(randomInt(NS_PER_MS));
  lastStampNs = nowNs > lastStampNs ? nowNs : lastStampNs + 1n;
  return lastStampNs.toString(16);
}

/**
 * Writes Events in the background, one at a time, so that they never hold up real work. A repeat raises the
 * count of the first. As in Kubernetes they are best effort: past a backlog of 1,000, new ones are dropped.
 */
export class EventRecorder {
  private readonly recent = new Map<string, Recorded>();
  private readonly queue: WorkQueue;

  constructor(
    private readonly source: EventSource,
    private readonly environment: { client: Client; logger: Logger; signal: AbortSignal },
  ) {
    this.queue = new WorkQueue({
      concurrency: 1,
      signal: environment.signal,
      retry: { firstMs: 500, maxMs: 30_000 },
      work: (key) => this.write(key),
      onError: (_key, error) => {
        environment.logger.debug({ error: String(error) }, "could not write an Event; retrying");
      },
    });
  }

  record<T extends ApiObject>(resource: Resource<T>, object: T, note: EventNote): void {
    if (this.queue.length >= BACKLOG_MAX) return;
    const key = [object.metadata.uid, note.fieldPath, note.reason, note.message].join("\n");
    const recorded = this.recent.get(key) ?? { event: this.newEvent(resource, object, note), stored: false };
    recorded.event.count++;
    recorded.event.lastTimestamp = timestamp();
    this.recent.delete(key);
    this.recent.set(key, recorded);
    for (const oldest of this.recent.keys()) {
      if (this.recent.size <= REMEMBERED_MAX) break;
      this.recent.delete(oldest);
    }
    this.queue.add(key);
  }

  private newEvent(resource: Resource, { metadata }: ApiObject, note: EventNote): Recorded["event"] {
    const { name, namespace, uid, resourceVersion } = metadata;
    const { type, reason, message, fieldPath } = note;
    const stem = name.slice(0, 230).replace(/[^a-z0-9]+$/, "");
    return {
      metadata: { name: `${stem}.${nextStamp()}`, namespace: namespace ?? "default" },
      involvedObject: {
        apiVersion: apiVersionOf(resource),
        kind: resource.kind,
        name,
        namespace,
        uid,
        resourceVersion,
        fieldPath,
      },
      type,
      reason,
      message: message.slice(0, MESSAGE_LENGTH_MAX),
      source: this.source,
      reportingComponent: this.source.component,
      reportingInstance: this.source.host,
      firstTimestamp: timestamp(),
      count: 0,
    };
  }

  private async write(key: string): Promise<void> {
    const { client, logger } = this.environment;
    const recorded = this.recent.get(key);
    if (!recorded) return;
    const { event } = recorded;
    try {
      const repeat = { count: event.count, lastTimestamp: event.lastTimestamp };
      // The first may have expired since.
      const raised =
        recorded.stored && (await client.patch(Events, event.metadata, repeat).catch(ignoreNotFound));
      if (!raised) await client.create(Events, event);
    } catch (error) {
      if (!(error instanceof StatusError) || error.code === 429 || error.code >= 500) throw error;
      logger.debug({ error: String(error) }, "an Event was refused");
    }
    recorded.stored = true;
  }
}
