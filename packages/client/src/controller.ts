import {
  type ApiObject,
  controllerOf,
  isConflict,
  keyOf,
  type Resource,
  type ResourceEvent,
  StatusError,
} from "@reddwarf/core";
import type { Client } from "./client";
import type { EventRecorder } from "./event-recorder";
import { addFinalizer, removeFinalizer } from "./finalizers";
import type { Logger } from "./logger";
import type { Scope } from "./paths";
import type { WatchSet } from "./watch-set";
import { WorkQueue, type WorkQueueOptions } from "./work-queue";

/** A few seconds of retries. */
const QUIET_REFUSALS_MAX = 8;

/** What the controllers of one process share. */
export interface ControllerContext {
  readonly client: Client;
  readonly watchSet: WatchSet;
  readonly events: EventRecorder;
  readonly logger: Logger;
  readonly signal: AbortSignal;
  /** Told of each controller's queue, so that it can be measured. */
  readonly onQueue?: (controller: string, queue: WorkQueue) => void;
}

export type Outcome = { readonly requeueAfterMs: number } | undefined;

/** A failure that only a change to the object can mend. It becomes a Warning Event, and is not tried again. */
export class TerminalError extends Error {
  override readonly name = "TerminalError";

  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** A further input of a controller. Make one with `trigger`. */
export type Trigger = (watchSet: WatchSet, enqueue: (key: string) => void) => void;

export interface Controller<T extends ApiObject> {
  readonly name: string;
  /** The kind whose keys are reconciled. */
  readonly for: Resource<T>;
  /** Narrows that to some of its objects. */
  readonly scope?: Scope;
  /** Kinds whose changes reconcile the object that controls them. */
  readonly owns?: readonly Resource[];
  readonly watches?: readonly Trigger[];
  readonly concurrency?: number;
  /**
   * Is put on each object before it is first reconciled. Once the object is being deleted, `cleanUp` runs in
   * place of `reconcile`, and when it resolves with no outcome the object is let go.
   */
  readonly finalizer?: { readonly name: string; readonly cleanUp: (object: T) => Promise<Outcome> };
  /**
   * Gets a key and never the event, so it must work from the current state. `object` is undefined once it
   * is gone. A rejection is tried again with back-off, unless it is a TerminalError.
   */
  readonly reconcile: (object: T | undefined, key: string) => Promise<Outcome>;
}

/** Reconciles the keys that `keysFor` names whenever an object of `resource` changes. */
export function trigger<T extends ApiObject>(
  resource: Resource<T>,
  keysFor: (event: ResourceEvent<T>) => Iterable<string>,
  scope?: Scope,
): Trigger {
  return (watchSet, enqueue) =>
    watchSet.watch(resource, scope).subscribe((event) => {
      for (const key of keysFor(event)) enqueue(key);
    });
}

/** Reconciles every object once the caches are filled, then on each change, until the signal fires. */
export async function runController<T extends ApiObject>(
  controller: Controller<T>,
  context: ControllerContext,
): Promise<void> {
  const { watchSet, signal } = context;
  const { name, scope, concurrency = 4 } = controller;
  const { cache } = watchSet.watch(controller.for, scope);
  const work = async (key: string) => {
    await synced;
    if (signal.aborted) return;
    const outcome = await reconcileOnce(controller, cache.get(key), key, context);
    if (outcome) queue.addAfter(key, outcome.requeueAfterMs);
  };
  const queue = workQueueFor({ name, concurrency, work }, context);

  const triggers = [
    trigger(controller.for, ({ object }) => [keyOf(object.metadata)], scope),
    ...(controller.owns ?? []).map((owned) => trigger(owned, (event) => ownerKeys(controller.for, event))),
    ...(controller.watches ?? []),
  ];
  for (const start of triggers) {
    start(watchSet, (key) => {
      queue.add(key);
    });
  }
  const synced = watchSet.synced();
  await queue.stopped;
}

async function reconcileOnce<T extends ApiObject>(
  controller: Controller<T>,
  object: T | undefined,
  key: string,
  { client, events }: ControllerContext,
): Promise<Outcome> {
  const { for: resource, finalizer } = controller;
  try {
    if (!object || !finalizer) return await controller.reconcile(object, key);
    if (!object.metadata.deletionTimestamp)
      return await controller.reconcile(await addFinalizer(client, resource, object, finalizer.name), key);
    if (!object.metadata.finalizers?.includes(finalizer.name)) return;
    const outcome = await finalizer.cleanUp(object);
    if (!outcome) await removeFinalizer(client, resource, object, finalizer.name);
    return outcome;
  } catch (error) {
    if (!(error instanceof TerminalError)) throw error;
    if (object)
      events.record(resource, object, { type: "Warning", reason: error.reason, message: error.message });
    return undefined;
  }
}

/** The queue of a controller whose keys are not those of one kind. */
export function workQueueFor(
  { name, concurrency, work }: { name: string } & Pick<WorkQueueOptions, "concurrency" | "work">,
  { logger, signal, onQueue }: ControllerContext,
): WorkQueue {
  const onError = (key: string, error: unknown, failuresInARow: number) => {
    const level = levelOf(error, failuresInARow);
    logger[level]({ controller: name, key, error: String(error) }, "reconcile failed; retrying");
  };
  const queue = new WorkQueue({ concurrency, signal, work, onError });
  onQueue?.(name, queue);
  return queue;
}

function levelOf(error: unknown, failuresInARow: number): keyof Logger {
  // A conflict only means that the cache was behind.
  if (isConflict(error)) return "debug";
  // What admission misses, such as a pod's ServiceAccount, is often just further down in the user's manifest.
  const isRefusal = error instanceof StatusError && error.code === 403;
  return isRefusal && failuresInARow <= QUIET_REFUSALS_MAX ? "info" : "warn";
}

/** The former owner too, which has to notice that it lost the object. */
function* ownerKeys(owner: Resource, { object, previous }: ResourceEvent<ApiObject>): Iterable<string> {
  for (const owned of previous ? [object, previous] : [object]) {
    const reference = controllerOf(owned);
    if (reference?.kind !== owner.kind) continue;
    yield keyOf({ namespace: owner.namespaced ? owned.metadata.namespace : undefined, name: reference.name });
  }
}
