import { fstatSync, read, watch } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { type LogRecord, NEWLINE, parseRecords } from "./format";
import { Generations } from "./generations";

const CHUNK_BYTES = 64 * 1024;

const readAt = promisify(read);

export interface ReadOptions {
  readonly tailLines?: number;
  /** Goes on reading what is added until this resolves. */
  readonly followUntil?: Promise<unknown>;
}

/**
 * A log's records, in batches. The first is empty, and comes once the place to start from is fixed. A log that
 * does not exist has none.
 */
export async function* readRecords(
  path: string,
  { tailLines, followUntil }: ReadOptions,
  signal: AbortSignal,
): AsyncGenerator<LogRecord[]> {
  const files = new Generations(path);
  let changes: Changes | undefined;
  try {
    if (!files.openFirst()) return;
    changes = followUntil && new Changes(dirname(path), followUntil, signal, () => files.look());
    let position = tailLines === undefined ? 0 : await startOfTail(files.oldest, tailLines);
    yield [];
    while (!signal.aborted) {
      // Asked before reading, so that what was written just before the end or the rotation is read too.
      const isLast = changes?.haveEnded ?? true;
      if (changes) files.look();
      const { oldest, isRotated } = files;
      position = yield* readFrom(oldest, position);
      if (isRotated) {
        files.dropOldest();
        position = 0;
      } else if (isLast) return;
      else await changes?.next();
    }
  } finally {
    changes?.close();
    files.close();
  }
}

async function* readFrom(file: number, position: number): AsyncGenerator<LogRecord[], number> {
  for (;;) {
    const { buffer, bytesRead } = await readAt(
      file,
      Buffer.allocUnsafe(CHUNK_BYTES),
      0,
      CHUNK_BYTES,
      position,
    );
    const { records, length } = parseRecords(buffer.subarray(0, bytesRead));
    if (length === 0 && bytesRead < CHUNK_BYTES) return position;
    // No supervisor writes a record that fills a chunk, so that is damage, and is passed over.
    position += length || bytesRead;
    yield records;
  }
}

/** Reads backwards to where the last `lines` lines begin. */
async function startOfTail(file: number, lines: number): Promise<number> {
  let end = fstatSync(file).size;
  let seen = 0;
  while (end > 0) {
    const start = Math.max(end - CHUNK_BYTES, 0);
    const { buffer } = await readAt(file, Buffer.alloc(end - start), 0, end - start, start);
    // A record that began before this chunk is left for the next.
    const first = start === 0 ? 0 : buffer.indexOf(NEWLINE) + 1;
    for (let last = buffer.lastIndexOf(NEWLINE); last >= first;) {
      const before = last === 0 ? -1 : buffer.lastIndexOf(NEWLINE, last - 1);
      const [record] = parseRecords(buffer.subarray(before + 1, last + 1)).records;
      if ((record?.endsLine || seen === 0) && ++seen > lines) return start + last + 1;
      last = before;
    }
    end = first < buffer.length ? start + first : start;
  }
  return 0;
}

/** Tells a reader that something in a directory has changed since it last asked. */
class Changes {
  haveEnded = false;
  readonly close: () => void;
  private isPending = false;
  private wake: (() => void) | undefined;

  constructor(directory: string, until: Promise<unknown>, signal: AbortSignal, onChange: () => void) {
    const notify = () => {
      onChange();
      this.isPending = true;
      this.wake?.();
    };
    const end = () => {
      this.haveEnded = true;
      notify();
    };
    const watcher = watch(directory, notify).on("error", end);
    signal.addEventListener("abort", end);
    void until.then(end);
    this.close = () => {
      watcher.close();
      signal.removeEventListener("abort", end);
    };
  }

  async next(): Promise<void> {
    if (!this.isPending) await new Promise<void>((resolve) => (this.wake = resolve));
    this.isPending = false;
  }
}
