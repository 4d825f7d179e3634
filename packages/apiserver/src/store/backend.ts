// What the store needs from storage: a map of values and a log of its changes, under one revision counter.

export interface Write {
  readonly op: "put" | "delete";
  readonly key: string;
  /** The revision that the key must have, or undefined if it must not exist. */
  readonly expected: number | undefined;
  /** For a delete, the last state. */
  readonly value: string;
  readonly author: string;
  /** Other keys, and the revisions that they must still have. */
  readonly unchanged: Readonly<Record<string, string>>;
  /** Claims to take, which no other key may hold, and claims to free. */
  readonly take: readonly string[];
  readonly free: readonly string[];
  /** Whether it goes into history too. */
  readonly isRemembered?: boolean;
}

export type WriteResult =
  | ({ readonly kind: "committed" } & Position)
  | { readonly kind: "stale" }
  | { readonly kind: "claimed"; readonly claim: string };

export interface Batch {
  /** Rises with each batch. Sending a batch again commits nothing twice. */
  readonly sequence: number;
  /** The highest revision that this server has seen. A store that is behind it commits nothing. */
  readonly seenRevision: number;
  readonly writes: readonly Write[];
}

export interface Versioned {
  readonly revision: number;
  readonly value: Buffer;
}

/** A place in the log. The batch tells it from the same revision in a history that was lost. */
export interface Position {
  readonly revision: number;
  readonly batch: string;
}

export type LogEntry =
  | (Position & { readonly op: "begin" })
  | (Position &
      Versioned & { readonly op: "put" | "delete"; readonly key: string; readonly previous?: Versioned });

export interface Backend {
  readonly isConnected: boolean;
  /** Creates the store if need be. If it no longer holds `seen`, it starts a new epoch. */
  open(seen: Position): Promise<void>;
  revision(): Promise<number>;
  commit(batch: Batch): Promise<WriteResult[]>;
  /** Every key, but not as of one moment: replay the log over it. */
  scan(): AsyncIterable<[key: string, current: Versioned][]>;
  /** The next entries that are kept. With `wait`, an empty answer comes only after a while. */
  readLog(after: number, wait: boolean): Promise<LogEntry[]>;
  close(): void;
}

export interface ChangeHeader {
  readonly revision: number;
  readonly timeMs: number;
  readonly action: "created" | "updated" | "deleted";
  readonly key: string;
  readonly author: string;
}

/** The long memory: the commits that are remembered, each with the version that it replaced. */
export interface HistoryReader {
  /** Every remembered change after this is kept. Undefined before the first commit. */
  start(): Promise<{ revision: number; timeMs: number } | undefined>;
  /** Pages, newest first. */
  headers(upTo: number, after: number): AsyncIterable<readonly ChangeHeader[]>;
  replacedBy(change: ChangeHeader): Promise<Versioned | undefined>;
}
