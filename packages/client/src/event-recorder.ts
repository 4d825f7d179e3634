import { randomInt } from "node:crypto";
import {
  type ApiObject,
  apiVersionOf,
  type Draft,
  type Event,
  Events,
  type EventSource,
  isNotFound,
  type Resource,
  StatusError,
  timestamp,
} from "@reddwarf/core";
import { pause } from "./backoff";
import type { Client } from "./client";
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
  readonly event: Draft<Event> & { metadata: { name: string; namespace: string }; count: number };
  /** The count that the server has. */
  storedCount: number;
}

const BACKLOG_MAX = 4096;
const REMEMBERED_MAX = 2000;
const BATCH_SIZE = 32;
const REST_MS_PER_EVENT = 3;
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
 * Writes Events in the background, at most some 300 a second, so that they never hold up real work. A repeat raises
 * the count of the first. As in Kubernetes they are best effort: past a backlog of 4,096, new ones are dropped.
 */
export class EventRecorder {
  private readonly recent = new Map<string, Recorded>();
  /** By namespace, which is also what `queue` holds. */
  private readonly waiting = new Map<string, Set<Recorded>>();
  private backlog = 0;
  private readonly queue: WorkQueue;

  constructor(
    private readonly source: EventSource,
    private readonly environment: { client: Client; logger: Logger; signal: AbortSignal },
  ) {
    this.queue = new WorkQueue({
      concurrency: 1,
      signal: environment.signal,
      retry: { firstMs: 500, maxMs: 30_000 },
      work: (namespace) => this.writeBatch(namespace),
      onError: (_key, error) => {
        environment.logger.debug({ error: String(error) }, "could not write an Event; retrying");
      },
    });
  }

  record<T extends ApiObject>(resource: Resource<T>, object: T, note: EventNote): void {
    if (this.backlog >= BACKLOG_MAX) return;
    const key = [object.metadata.uid, note.fieldPath, note.reason, note.message].join("\n");
    const recorded = this.recent.get(key) ?? { event: this.newEvent(resource, object, note), storedCount: 0 };
    recorded.event.count++;
    recorded.event.lastTimestamp = timestamp();
    this.recent.delete(key);
    this.recent.set(key, recorded);
    for (const oldest of this.recent.keys()) {
      if (this.recent.size <= REMEMBERED_MAX) break;
      this.recent.delete(oldest);
    }
    this.enqueue(recorded);
    this.queue.add(recorded.event.metadata.namespace);
  }

  private enqueue(recorded: Recorded): void {
    const { namespace } = recorded.event.metadata;
    const waiting = this.waiting.get(namespace) ?? new Set();
    if (!waiting.has(recorded)) this.backlog++;
    this.waiting.set(namespace, waiting.add(recorded));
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

  private async writeBatch(namespace: string): Promise<void> {
    const waiting = this.waiting.get(namespace) ?? new Set();
    const batch = [...waiting].slice(0, BATCH_SIZE);
    for (const recorded of batch) waiting.delete(recorded);
    this.backlog -= batch.length;
    if (waiting.size === 0) this.waiting.delete(namespace);
    try {
      await this.write(batch);
    } catch (error) {
      for (const recorded of batch) if (recorded.storedCount < recorded.event.count) this.enqueue(recorded);
      throw error;
    }
    if (this.waiting.has(namespace)) this.queue.add(namespace);
    await pause(batch.length * REST_MS_PER_EVENT, this.environment.signal);
  }

  private async write(batch: readonly Recorded[]): Promise<void> {
    const { client, logger } = this.environment;
    const fresh = [];
    for (const recorded of batch) if (!(await this.raise(recorded))) fresh.push(recorded);
    const events = fresh.map(({ event }) => ({ ...event }));
    const outcomes = await client.createMany(Events, events);
    const failures: unknown[] = [];
    for (const [index, recorded] of fresh.entries()) {
      const outcome = outcomes[index];
      if (outcome?.status === "rejected") {
        if (mayPass(outcome.reason)) {
          failures.push(outcome.reason);
          continue;
        }
        logger.debug({ error: String(outcome.reason) }, "an Event was refused");
      }
      recorded.storedCount = events[index]?.count ?? 0;
    }
    if (failures.length > 0) throw failures[0];
  }

  /** False if there is no Event to raise: it is the first, or that has expired. */
  private async raise(recorded: Recorded): Promise<boolean> {
    if (recorded.storedCount === 0) return false;
    const { metadata, count, lastTimestamp } = recorded.event;
    try {
      await this.environment.client.patch(Events, metadata, { count, lastTimestamp });
    } catch (error) {
      if (mayPass(error)) throw error;
      if (isNotFound(error)) return false;
    }
    recorded.storedCount = count;
    return true;
  }
}

function mayPass(failure: unknown): boolean {
  return !(failure instanceof StatusError) || failure.code === 429 || failure.code >= 500;
}
