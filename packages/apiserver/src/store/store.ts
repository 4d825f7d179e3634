import { type ApiObject, StatusError } from "@reddwarf/core";
import type { Logger } from "@reddwarf/daemon";
import type { Backend, Write } from "./backend";
import type { CacheOptions } from "./cache/cache";
import type { Selection } from "./cache/selection";
import type { Watcher } from "./cache/watcher";
import { Committer, type Outcome } from "./committer";
import { ClaimTaken, expired, storeUnavailable } from "./errors";
import { Follower } from "./follower";
import { KeyLocks } from "./key-locks";
import { collectionIn, encodeValue, StoredObject } from "./stored-object";

/** What to do with a key. For a delete, `object` is its last state. */
export interface Mutation {
  readonly op: "put" | "delete";
  readonly object: ApiObject;
  /** Other objects that the decision rests on. The commit is made only while they are unchanged. */
  readonly relyingOn?: readonly StoredObject[];
}

/** Decides from a key's current version, and returns nothing to leave it alone. It may be run several times. */
export type Plan = (
  current: StoredObject | undefined,
) => Mutation | undefined | Promise<Mutation | undefined>;

export interface Transaction {
  readonly author: string;
  readonly dryRun?: boolean;
}

export interface StoreOptions extends CacheOptions {
  /** Whether a write goes into history. `next` is undefined for a delete. */
  readonly isRemembered?: (
    collection: string,
    current: StoredObject | undefined,
    next: ApiObject | undefined,
  ) => boolean;
}

export const OBJECT_BYTES_MAX = 3 * 2 ** 20;
const ATTEMPTS_MAX = 64;

/**
 * Objects by key, under one revision counter. Reads come from this server's cache at once; call `sync` before
 * one that must see every write that any server has answered.
 */
export class Store {
  private readonly committer: Committer;
  private readonly locks = new KeyLocks();
  private readonly endListeners = new Map<string, (isSettled: boolean) => void>();
  /** The keys whose present transaction has caught up with the store. */
  private readonly tryingAgain = new Set<string>();
  private syncInFlight: Promise<unknown> = Promise.resolve();
  private nextSync: Promise<void> | undefined;

  private constructor(
    private readonly backend: Backend,
    private readonly follower: Follower,
    private readonly options: StoreOptions,
  ) {
    this.committer = new Committer(backend, follower);
  }

  static async open(backend: Backend, options: StoreOptions, logger: Logger): Promise<Store> {
    const follower = new Follower(backend, options, logger);
    await follower.attach();
    return new Store(backend, follower, options);
  }

  /** Follows the log until the signal fires. `onReload` is called whenever the cache has been loaded anew. */
  async run(signal: AbortSignal, onReload: () => void = () => undefined): Promise<void> {
    this.follower.onReload = onReload;
    signal.addEventListener("abort", () => this.backend.close());
    await this.follower.run(signal);
  }

  get revision(): number {
    return this.follower.revision;
  }

  get isAvailable(): boolean {
    return this.committer.isAvailable;
  }

  get epochsSeen(): number {
    return this.follower.epochsSeen;
  }

  /** `listener` is told of each batch that is committed. */
  onBatch(listener: Committer["onBatch"]): void {
    this.committer.onBatch = listener;
  }

  get objectCount(): number {
    return this.follower.cache.objectCount;
  }

  get watcherCount(): number {
    return this.follower.cache.allWatchers().filter(({ servesClient }) => servesClient).length;
  }

  /** Resolves when the cache holds every commit made before the call. Concurrent callers share one read. */
  sync(): Promise<void> {
    // A read already in flight may have been answered before this caller's moment, so it takes the next.
    return (this.nextSync ??= this.syncInFlight.then(nextTurn).then(() => {
      this.nextSync = undefined;
      const synced = this.catchUp();
      this.syncInFlight = synced.catch(() => undefined);
      return synced;
    }));
  }

  get(key: string): StoredObject | undefined {
    return this.follower.cache.collection(collectionIn(key)).get(key);
  }

  /** In no order. With `revision`, as of then; that throws 410 if it is too long ago. */
  select(collection: string, selection: Selection, revision?: number): StoredObject[] {
    return this.follower.cache.collection(collection).select(selection, revision);
  }

  /** Rises whenever an object of the collection changes, so that what is derived from them can be kept until then. */
  revisionOf(collection: string): number {
    return this.follower.cache.collection(collection).changedAt;
  }

  isClaimed(claim: string): boolean {
    return this.follower.cache.isClaimed(claim);
  }

  /** Every change after `revision`. Without one, an ADDED for each object and then every change. */
  watch(name: string, selection: Selection, revision?: number): Watcher {
    const collection = this.follower.cache.collection(name);
    const watcher = collection.addWatcher(selection);
    if (revision === undefined) {
      // In the order of their revisions, so that a client cut off halfway can resume from the last one.
      const objects = collection.select(selection).sort((a, b) => a.revision - b.revision);
      for (const object of objects) watcher.push({ type: "ADDED", object });
    } else if (revision < collection.keptSince || revision > this.revision) {
      watcher.push({ type: "ERROR", error: expired(revision, collection.keptSince) });
    } else {
      for (const change of collection.changesAfter(revision)) watcher.offer(change);
    }
    watcher.limitBacklog(Math.max(this.options.logBytesMax / 2, OBJECT_BYTES_MAX));
    return watcher;
  }

  /**
   * Reads, decides and writes one key as a single step, and resolves with its version afterwards.
   * The first try trusts the cache, since the commit checks it. A refusal or a decision to do nothing has no
   * such check, so it counts only once the cache is known to be current.
   */
  transact(key: string, transaction: Transaction, plan: Plan): Promise<StoredObject | undefined> {
    return this.locks.run(key, async () => {
      let isSettled = false;
      try {
        const stored = await this.planAndCommit(key, transaction, plan);
        isSettled = (stored?.revision ?? 0) <= this.revision;
        return stored;
      } catch (error) {
        isSettled = error instanceof StatusError && error.code < 500;
        throw error;
      } finally {
        this.endListeners.get(key)?.(isSettled);
        this.endListeners.delete(key);
        this.tryingAgain.delete(key);
      }
    });
  }

  /**
   * For a plan that holds something while its write is under way. `listener` replaces an earlier one, and is
   * called when the transaction on `key` ends. Unless that is settled, the cache may not show what it did.
   */
  whenEnded(key: string, listener: (isSettled: boolean) => void): void {
    this.endListeners.set(key, listener);
  }

  /**
   * For a plan that waits for another program, which may itself write `key`. Others get the key meanwhile, and
   * the commit finds out if they used it. A first try ends here, so that the program is asked once, and about
   * what is current.
   */
  stepOut<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (!this.tryingAgain.has(key)) throw new Error("the cache may be behind");
    this.tryingAgain.delete(key);
    return this.locks.lend(key, work).finally(() => this.tryingAgain.add(key));
  }

  private async planAndCommit(
    key: string,
    transaction: Transaction,
    plan: Plan,
  ): Promise<StoredObject | undefined> {
    let isCurrent = false;
    let takenClaim: string | undefined;
    for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++, isCurrent = true) {
      if (isCurrent) await this.sync();
      if (isCurrent) this.tryingAgain.add(key);
      const current = this.get(key);
      let mutation;
      try {
        mutation = await plan(current);
      } catch (error) {
        if (isCurrent) throw error;
        continue;
      }
      if (!mutation || transaction.dryRun) {
        if (isCurrent) return mutation ? this.preview(key, current, mutation) : current;
        continue;
      }
      const result = await this.commit(key, current, mutation, transaction.author);
      if (result instanceof StoredObject) return result;
      // A plan that chose the claim freely picks another, now that the cache shows this one taken.
      if (result.kind === "claimed" && result.claim === takenClaim) throw new ClaimTaken(result.claim);
      if (result.kind === "claimed") takenClaim = result.claim;
    }
    throw new StatusError(409, "Conflict", `${key} keeps being changed by others; try again`);
  }

  private async catchUp(): Promise<void> {
    const seen = this.revision;
    const latest = this.follower.isInStep ? await this.backend.revision().catch(() => 0) : 0;
    if (latest < seen) throw storeUnavailable();
    await this.follower.reached(latest);
  }

  private preview(key: string, current: StoredObject | undefined, { op, object }: Mutation): StoredObject {
    const preview = StoredObject.of(
      key,
      current?.revision ?? 0,
      object,
      this.options.traitsOf(collectionIn(key)),
    );
    const taken =
      op === "put" &&
      preview.claims.find((claim) => this.isClaimed(claim) && !current?.claims.includes(claim));
    if (taken) throw new ClaimTaken(taken);
    return preview;
  }

  private async commit(
    key: string,
    current: StoredObject | undefined,
    { op, object, relyingOn = [] }: Mutation,
    author: string,
  ): Promise<Outcome> {
    const value = encodeValue(object);
    if (op === "put" && value.length > OBJECT_BYTES_MAX / 3 && Buffer.byteLength(value) > OBJECT_BYTES_MAX) {
      throw new StatusError(
        413,
        "RequestEntityTooLarge",
        `an object may have at most ${OBJECT_BYTES_MAX} bytes`,
      );
    }
    const collection = collectionIn(key);
    const traits = this.options.traitsOf(collection);
    const take = (op === "put" ? traits.claims?.(object).map((claim) => claim.key) : undefined) ?? [];
    const free = current?.claims.filter((claim) => !take.includes(claim)) ?? [];
    const unchanged = Object.fromEntries(relyingOn.map((other) => [other.key, String(other.revision)]));
    const write: Write = {
      op,
      key,
      expected: current?.revision,
      value,
      author,
      unchanged,
      take,
      free,
      isRemembered: this.options.isRemembered?.(collection, current, op === "put" ? object : undefined),
    };
    const outcome = await this.committer.commit(write, (revision) =>
      StoredObject.decode(key, revision, Buffer.from(value), traits, object),
    );
    // The write is safe whatever happens now. Waiting lets the next write to this key start from it.
    if (outcome instanceof StoredObject && outcome.revision > this.revision)
      await this.follower.reached(outcome.revision)?.catch(() => undefined);
    return outcome;
  }
}

const nextTurn = () => new Promise((resolve) => setImmediate(resolve));
