import { setMaxListeners } from "node:events";
import type { ControllerContext } from "@reddwarf/client";
import type { Pod, ServiceAccountTokenProjection } from "@reddwarf/core";
import { WaitingError } from "../pods/state";
import type { Entries, ObjectWatches, Reference, WatchedObject } from "./object-watches";
import { RotatingToken } from "./token";

/** How long a pod waits for the API server's first answer before it says so. */
const PATIENCE_MS = 10_000;

/** The API server has not answered yet, so nobody knows whether the thing exists. */
export class UnreadError extends Error {}

/** What a pod's files and variables are made from. Both calls throw where the pod has to wait. */
export interface Sources {
  /** Undefined for an optional one that doesn't exist. */
  entries(reference: Reference, isOptional: boolean | undefined): Entries | undefined;
  token(projection: ServiceAccountTokenProjection): string;
}

/** Follows each thing that one pod reads, from its first use until `close`. */
export class PodSources implements Sources {
  private readonly objects = new Map<string, WatchedObject>();
  private readonly tokens = new Map<string, RotatingToken>();
  /** By who waits, so that each has one entry however often it tries. */
  private readonly waiters = new Map<string, () => void>();
  private readonly closed = new AbortController();

  constructor(
    private readonly pod: Pod,
    private readonly watches: ObjectWatches,
    private readonly api: ControllerContext,
    private readonly onChange: () => void,
  ) {
    setMaxListeners(0, this.closed.signal);
    if (api.signal.aborted) this.close();
    else api.signal.addEventListener("abort", this.close);
  }

  get isClosed(): boolean {
    return this.closed.signal.aborted;
  }

  readonly close = (): void => {
    this.api.signal.removeEventListener("abort", this.close);
    this.closed.abort();
  };

  entries(reference: Reference, isOptional: boolean | undefined): Entries | undefined {
    const { state } = this.followObject(reference);
    const what = `${reference.kind.toLowerCase()} "${reference.name}"`;
    if (state === "unread") throw new UnreadError(`the API server has not yet sent the ${what}`);
    if (state !== "absent") return state;
    if (isOptional) return undefined;
    throw new Error(`${what} not found`);
  }

  token(projection: ServiceAccountTokenProjection): string {
    const { value, failure } = this.followToken(projection);
    if (value !== undefined) return value;
    throw failure ? new Error(failure) : new UnreadError("the API server has not yet sent the token");
  }

  followObject(reference: Reference): WatchedObject {
    const key = `${reference.kind}/${reference.name}`;
    const { namespace = "default" } = this.pod.metadata;
    const watched =
      this.objects.get(key) ?? this.watches.follow(namespace, reference, this.changed, this.closed.signal);
    this.objects.set(key, watched);
    return watched;
  }

  followToken(projection: ServiceAccountTokenProjection): RotatingToken {
    const key = JSON.stringify([projection.audience, projection.expirationSeconds]);
    const api = { ...this.api, signal: this.closed.signal };
    const token = this.tokens.get(key) ?? new RotatingToken(this.pod, projection, api, this.changed);
    this.tokens.set(key, token);
    return token;
  }

  /**
   * Calls `read` until all that it reads has arrived. If it then fails, so does this, with a WaitingError that
   * ends the wait at the next change.
   */
  async settle<T>(waiter: { name: string; reason: string; signal: AbortSignal }, read: () => T): Promise<T> {
    const deadlineMs = Date.now() + PATIENCE_MS;
    for (;;) {
      waiter.signal.throwIfAborted();
      try {
        return read();
      } catch (error) {
        const change = new Promise<void>((resolve) => this.waiters.set(waiter.name, resolve));
        const leftMs = error instanceof UnreadError ? deadlineMs - Date.now() : 0;
        if (leftMs <= 0) throw new WaitingError(waiter.reason, (error as Error).message, change);
        await within(leftMs, waiter.signal, change);
      }
    }
  }

  readonly changed = (): void => {
    if (this.isClosed) return;
    this.onChange();
    for (const wake of this.waiters.values()) wake();
    this.waiters.clear();
  };
}

function within(delayMs: number, signal: AbortSignal, event: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, delayMs);
    signal.addEventListener("abort", end);
    void event.then(end);
  });
}
