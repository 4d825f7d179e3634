import type { Backend, Batch, HistoryReader, LogEntry, Position, Versioned, WriteResult } from "../backend";
import { SEALED_PREFIX, type Vault } from "./vault";

const isSealed = (key: string) => key.startsWith(SEALED_PREFIX);
const holdsSealed = (entry: LogEntry) => entry.op !== "begin" && isSealed(entry.key);

/** Encrypts Secrets on their way into another backend, and decrypts them on the way out. */
export class SealedBackend implements Backend {
  constructor(
    private readonly inner: Backend,
    private readonly vault: Vault,
  ) {}

  get isConnected(): boolean {
    return this.inner.isConnected;
  }

  async open(seen: Position): Promise<void> {
    await this.inner.open(seen);
    await this.vault.open();
  }

  revision(): Promise<number> {
    return this.inner.revision();
  }

  async commit(batch: Batch): Promise<WriteResult[]> {
    if (!batch.writes.some(({ key }) => isSealed(key))) return this.inner.commit(batch);
    const sealing = await this.vault.current();
    const writes = batch.writes.map((write) =>
      isSealed(write.key) ? { ...write, value: sealing.seal(write.key, write.value) } : write,
    );
    return this.inner.commit({ ...batch, writes });
  }

  async *scan(): AsyncIterable<[string, Versioned][]> {
    for await (const page of this.inner.scan()) {
      for (const row of page) if (isSealed(row[0])) row[1] = await this.unsealed(...row);
      yield page;
    }
  }

  async readLog(after: number, wait: boolean): Promise<LogEntry[]> {
    const entries = await this.inner.readLog(after, wait);
    // A new epoch may mean a new key, which is on offer only for a while.
    if (entries[0]?.op === "begin") await this.vault.open();
    return entries.some(holdsSealed)
      ? Promise.all(entries.map((entry) => this.unsealedEntry(entry)))
      : entries;
  }

  close(): void {
    this.inner.close();
  }

  private async unsealedEntry(entry: LogEntry): Promise<LogEntry> {
    if (entry.op === "begin" || !isSealed(entry.key)) return entry;
    const previous = entry.previous && (await this.unsealed(entry.key, entry.previous));
    return { ...entry, ...(await this.unsealed(entry.key, entry)), previous };
  }

  private async unsealed(key: string, { revision, value }: Versioned): Promise<Versioned> {
    return { revision, value: await this.vault.unseal(key, value) };
  }
}

/** History holds Secrets as the store held them. */
export function unsealedHistory(inner: HistoryReader, vault: Vault): HistoryReader {
  return {
    start: () => inner.start(),
    headers: (upTo, after) => inner.headers(upTo, after),
    async replacedBy(change) {
      const body = await inner.replacedBy(change);
      return body && isSealed(change.key)
        ? { ...body, value: await vault.unseal(change.key, body.value) }
        : body;
    },
  };
}
