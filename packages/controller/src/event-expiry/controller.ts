import { type ControllerContext, ignoreNotFound, workQueueFor } from "@reddwarf/client";
import { type Event, Events, isConflict, keyOf, refOfKey } from "@reddwarf/core";
import { type ControllerOptions, EVENT_TTL_MS } from "../options";
import { inParallel } from "../shared/in-parallel";

interface Expiry {
  readonly resourceVersion: string;
  readonly dueMs: number;
}

const SWEEP = "sweep";

/** Deletes each Event some time after its last write. Of an Event it keeps only the name and the version. */
export async function runEventExpiry(
  context: ControllerContext,
  { eventTtlMs = EVENT_TTL_MS }: ControllerOptions,
): Promise<void> {
  const { client, watchSet } = context;
  /** Soonest first, since a write moves an Event to the end. */
  let expiries = new Map<string, Expiry>();
  const expiryOf = ({ metadata: { resourceVersion } }: Event, writtenMs: number) => ({
    resourceVersion,
    dueMs: writtenMs + eventTtlMs,
  });

  async function expire([key, expiry]: [string, Expiry]): Promise<void> {
    const preconditions = { resourceVersion: expiry.resourceVersion };
    await client
      .delete(Events, refOfKey(key), { preconditions })
      .catch((error: unknown) => isConflict(error) || ignoreNotFound(error));
    if (expiries.get(key) === expiry) expiries.delete(key);
  }

  async function work(): Promise<void> {
    const due: [string, Expiry][] = [];
    for (const entry of expiries) {
      if (entry[1].dueMs > Date.now()) {
        queue.addAfter(SWEEP, entry[1].dueMs - Date.now());
        break;
      }
      due.push(entry);
    }
    await inParallel(due, expire);
  }

  const queue = workQueueFor({ name: "event-expiry", concurrency: 1, work }, context);
  await watchSet.feed(
    Events,
    {},
    {
      pick: (event) => [keyOf(event.metadata), expiryOf(event, lastWrittenMs(event, Date.now()))] as const,
      replace(listed) {
        expiries = new Map(listed.sort(([, a], [, b]) => a.dueMs - b.dueMs));
        queue.add(SWEEP);
      },
      apply({ type, object: event }) {
        expiries.delete(keyOf(event.metadata));
        if (type === "DELETED") return;
        expiries.set(keyOf(event.metadata), expiryOf(event, Date.now()));
        queue.addAfter(SWEEP, eventTtlMs);
      },
    },
  );
  await queue.stopped;
}

/** For a write that we didn't see. Its author's clock counts only between the Event's creation and now. */
export function lastWrittenMs({ metadata, lastTimestamp, series }: Event, nowMs: number): number {
  const times = [metadata.creationTimestamp, lastTimestamp, series?.lastObservedTime];
  return Math.min(Math.max(...times.map((time) => Date.parse(time ?? "") || 0)), nowMs);
}
