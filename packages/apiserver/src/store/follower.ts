import { pause } from "@reddwarf/client";
import { type Logger, UserError } from "@reddwarf/daemon";
import type { Backend, LogEntry } from "./backend";
import { Cache, type CacheOptions, type Commit } from "./cache/cache";
import { expired, storeUnavailable } from "./errors";
import { Solitude } from "./solitude";
import { Waker } from "./waker";

const RETRY_MS = 100;

interface Waiter {
  readonly revision: number;
  readonly resolve: () => void;
  readonly reject: (error: Error) => void;
}

/** Keeps a cache in step with the log. This server's own commits take a short cut when they are next in it. */
export class Follower {
  cache: Cache;
  /** False from a failure until the store is known to continue the history that the cache holds. */
  isInStep = false;
  /** Called when the cache has been replaced by a fresh load. */
  onReload: () => void = () => undefined;
  /** Since the first load. */
  epochsSeen = 0;
  private waiters: Waiter[] = [];
  private readonly solitude = new Solitude();
  private readonly waker = new Waker(() => this.cache.ready);

  constructor(
    private readonly backend: Backend,
    private readonly options: CacheOptions,
    private readonly logger: Logger,
  ) {
    this.cache = new Cache(options);
  }

  get revision(): number {
    return this.cache.position.revision;
  }

  /** Resolves once the cache holds `revision`. */
  reached(revision: number): Promise<void> | undefined {
    if (revision <= this.revision) return undefined;
    if (!this.isInStep) return Promise.reject(storeUnavailable());
    this.solitude.end();
    return new Promise((resolve, reject) => this.waiters.push({ revision, resolve, reject }));
  }

  /** The commits of one batch. Those that don't follow what the cache holds will come through the log. */
  takeOwn(commits: readonly Commit[]): void {
    const [first] = commits;
    if (!first || !this.isInStep) return;
    for (const commit of commits)
      if (commit.object.revision === this.revision + 1) this.cache.applyCommit(commit);
    this.announce(commits.length);
    this.solitude.noteOwn(first.object.revision, commits.length);
    if (this.waiters.length > 0) this.solitude.end();
  }

  /** Checks the store against what the cache has seen, and catches up with it. */
  async attach(): Promise<void> {
    await this.backend.open(this.cache.position);
    if (this.revision === 0) await this.reload();
    else await this.advance(await this.backend.readLog(this.revision, false));
    this.isInStep = true;
  }

  /** Follows the log until the signal fires. Rejects only if the store has become one that it can't read. */
  async run(signal: AbortSignal): Promise<void> {
    const isStopped = () => signal.aborted;
    let lastFailure = "";
    while (!isStopped()) {
      try {
        if (!this.isInStep) {
          await this.attach();
          this.logger.info({ revision: this.revision }, "the store is back");
        }
        await this.solitude.over;
        const { revision } = this;
        const entries = await this.backend.readLog(revision, true);
        // Silence is also what a store sounds like that was emptied or rewound under us.
        if (entries.length === 0 && (await this.backend.revision()) < revision)
          throw new Error("the store has lost commits");
        await this.advance(entries);
      } catch (error) {
        if (error instanceof UserError) throw error;
        const isNews = this.isInStep || String(error) !== lastFailure;
        lastFailure = String(error);
        if (isNews && !isStopped()) this.logger.error({ error: lastFailure }, "lost the store; retrying");
        this.isInStep = false;
        for (const { reject } of this.waiters.splice(0)) reject(storeUnavailable());
        await pause(RETRY_MS, signal);
      }
    }
  }

  private async advance(read: readonly LogEntry[]): Promise<void> {
    const entries = read.filter(({ revision }) => revision > this.revision);
    if (entries.some(({ op }) => op === "begin")) this.epochsSeen++;
    // Revisions have no gaps, so a jump means that the log was trimmed past us, or began a new epoch.
    if (entries[0] && entries[0].revision !== this.revision + 1) await this.reload();
    else for (const entry of entries) this.cache.apply(entry);
    this.announce(entries.length);
  }

  private announce(commitCount: number): void {
    this.waker.schedule(commitCount);
    this.waiters = this.waiters.filter(({ revision, resolve }) => {
      if (revision <= this.revision) resolve();
      return revision > this.revision;
    });
  }

  private async reload(): Promise<void> {
    const fresh = await load(this.backend, this.options);
    const stale = this.cache;
    this.cache = fresh;
    for (const watcher of stale.allWatchers()) {
      watcher.push({ type: "ERROR", error: expired(stale.position.revision, this.revision) });
      fresh.ready.add(watcher);
    }
    this.onReload();
  }
}

const LOAD_ATTEMPTS_MAX = 5;

/** Scans the objects without stopping other writers, then replays the whole kept log over them. */
async function load(backend: Backend, options: CacheOptions): Promise<Cache> {
  for (let attempt = 0; attempt < LOAD_ATTEMPTS_MAX; attempt++) {
    const cache = new Cache(options);
    const before = await backend.revision();
    for await (const page of backend.scan()) for (const [key, current] of page) cache.restore(key, current);
    if (await replay(backend, cache, before)) return cache;
  }
  throw new Error("the log is trimmed faster than the store can be loaded: raise --watch-log-bytes");
}

/** False if the log no longer holds all that was committed since the scan began. */
async function replay(backend: Backend, cache: Cache, scanBegan: number): Promise<boolean> {
  const scanEnded = await backend.revision();
  while (cache.position.revision < scanEnded) {
    const { revision } = cache.position;
    const entries = await backend.readLog(revision, false);
    const [first] = entries;
    if (!first || first.revision > (revision || scanBegan) + 1) return false;
    if (revision === 0) cache.beginAfter(first.op === "begin" ? first.revision : first.revision - 1);
    for (const entry of entries) cache.apply(entry);
  }
  cache.recountClaims();
  return true;
}
