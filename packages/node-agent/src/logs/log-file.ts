import { watch } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { errorCode } from "@reddwarf/daemon";
import { type LogRecord, NEWLINE, parseRecords } from "./format";

const CHUNK_BYTES = 64 * 1024;

export interface ReadOptions {
  readonly tailLines?: number;
  /** Goes on reading what is added until this resolves. */
  readonly followUntil?: Promise<unknown>;
}

/** A log's records, in batches. A log that does not exist is empty. */
export async function* readRecords(
  path: string,
  { tailLines, followUntil }: ReadOptions,
  signal: AbortSignal,
): AsyncGenerator<LogRecord[]> {
  let file = await openIfPresent(path);
  if (!file) return;
  let changes: Changes | undefined;
  try {
    changes = followUntil && new Changes(dirname(path), followUntil, signal);
    let position = tailLines === undefined ? 0 : await startOfTail(file, tailLines);
    while (file && !signal.aborted) {
      // Asked before reading, so that what was written just before the end or the rotation is read too.
      const isLast = changes?.haveEnded ?? true;
      const isRotated = changes !== undefined && (await isReplaced(file, path));
      position = yield* readFrom(file, position);
      if (isRotated) {
        await file.close();
        [file, position] = [await openIfPresent(path), 0];
      } else if (isLast) return;
      else await changes?.next();
    }
  } finally {
    changes?.close();
    await file?.close();
  }
}

async function* readFrom(file: FileHandle, position: number): AsyncGenerator<LogRecord[], number> {
  for (;;) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(CHUNK_BYTES), 0, CHUNK_BYTES, position);
    const { records, length } = parseRecords(buffer.subarray(0, bytesRead));
    if (length === 0 && bytesRead < CHUNK_BYTES) return position;
    // No supervisor writes a record that fills a chunk, so that is damage, and is passed over.
    position += length || bytesRead;
    yield records;
  }
}

/** Reads backwards to where the last `lines` lines begin. */
async function startOfTail(file: FileHandle, lines: number): Promise<number> {
  let end = (await file.stat()).size;
  let seen = 0;
  while (end > 0) {
    const start = Math.max(end - CHUNK_BYTES, 0);
    const { buffer } = await file.read(Buffer.alloc(end - start), 0, end - start, start);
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

function openIfPresent(path: string): Promise<FileHandle | undefined> {
  return open(path).catch((error: unknown) => {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  });
}

async function isReplaced(file: FileHandle, path: string): Promise<boolean> {
  const [held, named] = await Promise.all([file.stat(), stat(path).catch(() => undefined)]);
  return named !== undefined && named.ino !== held.ino;
}

/** Tells a reader that something in a directory has changed since it last asked. */
class Changes {
  haveEnded = false;
  readonly close: () => void;
  private isPending = false;
  private wake: (() => void) | undefined;

  constructor(directory: string, until: Promise<unknown>, signal: AbortSignal) {
    const notify = () => {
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
