import { setTimeout } from "node:timers/promises";
import type { Backend, Batch, Write, WriteResult } from "./backend";
import type { Commit } from "./cache/cache";
import { outcomeUnknown, storeUnavailable } from "./errors";
import type { Follower } from "./follower";
import type { StoredObject } from "./stored-object";

const BATCH_WRITES_MAX = 256;
const BATCH_CHARACTERS_MAX = 4 * 2 ** 20;
/** For how long a batch without a reply is sent again, before its writers are told that nobody knows. */
const RESEND_MS_MAX = 10_000;
const RESEND_PAUSE_MS = 50;

/** The version that was stored, or why none was. */
export type Outcome = StoredObject | Exclude<WriteResult, { kind: "committed" }>;

interface Queued {
  readonly write: Write;
  readonly storedAt: (revision: number) => StoredObject;
  readonly resolve: (outcome: Outcome) => void;
  readonly reject: (error: Error) => void;
}

/** Group commit: the writes that arrive while one batch is being synced form the next, and share its fsync. */
export class Committer {
  onBatch: (writes: number, seconds: number) => void = () => undefined;
  private readonly queue: Queued[] = [];
  private sequence = 0;
  private busy = false;

  constructor(
    private readonly backend: Backend,
    private readonly follower: Follower,
  ) {}

  commit(write: Write, storedAt: Queued["storedAt"]): Promise<Outcome> {
    if (!this.isAvailable) return Promise.reject(storeUnavailable());
    if (!this.busy) {
      this.busy = true;
      // Requests that are already on their sockets get into this batch.
      setImmediate(() => void this.drain());
    }
    return new Promise((resolve, reject) => this.queue.push({ write, storedAt, resolve, reject }));
  }

  get isAvailable(): boolean {
    return this.backend.isConnected && this.follower.isInStep;
  }

  private async drain(): Promise<void> {
    while (this.queue.length > 0) {
      const queued = this.nextBatch();
      try {
        const writes = queued.map(({ write }) => write);
        const startedMs = performance.now();
        const results = await this.send({
          sequence: ++this.sequence,
          seenRevision: this.follower.revision,
          writes,
        });
        this.onBatch(writes.length, (performance.now() - startedMs) / 1000);
        this.settle(queued, results);
      } catch (error) {
        for (const { reject } of queued) reject(outcomeUnknown(error));
        for (const { reject } of this.queue.splice(0)) reject(storeUnavailable());
      }
    }
    this.busy = false;
  }

  private settle(queued: readonly Queued[], results: readonly WriteResult[]): void {
    const commits: Commit[] = [];
    queued.forEach(({ write, storedAt, resolve }, index) => {
      const result = results[index] as WriteResult;
      if (result.kind === "committed") {
        const object = storedAt(result.revision);
        commits.push({ batch: result.batch, deleted: write.op === "delete", object });
        resolve(object);
      } else resolve(result);
    });
    this.follower.takeOwn(commits);
  }

  private nextBatch(): Queued[] {
    let count = 0;
    for (let characters = 0; count < BATCH_WRITES_MAX && characters < BATCH_CHARACTERS_MAX; count++) {
      characters += this.queue[count]?.write.value.length ?? Infinity;
    }
    return this.queue.splice(0, count);
  }

  private async send(batch: Batch): Promise<WriteResult[]> {
    const deadline = Date.now() + RESEND_MS_MAX;
    let failure: unknown = "no connection";
    for (;;) {
      try {
        if (this.isAvailable) return await this.backend.commit(batch);
      } catch (error) {
        failure = error;
      }
      if (Date.now() > deadline) throw failure;
      await setTimeout(RESEND_PAUSE_MS);
    }
  }
}
