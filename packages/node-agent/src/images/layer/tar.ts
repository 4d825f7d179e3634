import { pipeline } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { errorCode } from "@reddwarf/daemon";
import { extract, type Header } from "tar-stream";
import { ImageError } from "../errors";

export type Bytes = AsyncIterable<Uint8Array>;

export interface TarEntry extends Pick<Header, "name" | "size" | "mode" | "mtime" | "uid" | "gid"> {
  /** Null for a type that the reader doesn't know. */
  readonly type: Header["type"] | null;
  readonly linkname: string;
  readonly content: Bytes;
}

const BLOCK_BYTES = 512;
const MAGIC_BYTES = 6;
/** Four bytes of zstd can stand for 128 KiB, and the decoder gives all its output at once. */
const ZSTD_SLICE_BYTES = 1024;
const ZSTD_WINDOW_BYTES_MAX = 32 * 2 ** 20;

/** Calls `visit` for each entry in turn, and reads the input to its end. */
export async function readTar(input: Bytes, visit: (entry: TarEntry) => Promise<void>): Promise<void> {
  const tar = extract();
  let visiting = Promise.resolve();
  tar.on("entry", (header, stream, next) => {
    visiting = visit(entryOf(header, stream as unknown as Bytes));
    visiting.then(
      () => {
        stream.resume();
        next();
      },
      (error: unknown) => tar.destroy(error as Error),
    );
  });
  const failure = await new Promise<Error | null | undefined>((resolve) => {
    pipeline(padded(input), tar as unknown as NodeJS.WritableStream, resolve);
  });
  // When one of the two fails, the other knows only that it was closed early.
  const isCause = failure && errorCode(failure) !== "ERR_STREAM_PREMATURE_CLOSE";
  await (isCause ? visiting.catch(() => undefined) : visiting);
  if (failure) throw failure;
}

/** The reader leaves two extensions to us: ids that don't fit the header, and sparse files, which it would garble. */
function entryOf(header: Header, content: Bytes): TarEntry {
  const pax = (header.pax ?? {}) as Record<string, string | undefined>;
  const isSparse = Object.keys(pax).some((key) => key.startsWith("GNU.sparse."));
  return {
    ...header,
    type: isSparse ? null : header.type,
    uid: Number(pax.uid ?? header.uid),
    gid: Number(pax.gid ?? header.gid),
    linkname: header.linkname || "",
    content,
  };
}

/** Some builders stop right after the last file's content. Digests tell that from a cut. */
async function* padded(input: Bytes): Bytes {
  let total = 0;
  for await (const chunk of input) {
    total += chunk.length;
    yield chunk;
  }
  if (total % BLOCK_BYTES > 0) yield Buffer.alloc(BLOCK_BYTES - (total % BLOCK_BYTES));
}

/** Goes by the content, since media types are often wrong and archives have none. */
export async function* decompress(input: Bytes): Bytes {
  const rest = input[Symbol.asyncIterator]();
  try {
    let head = Buffer.alloc(0);
    while (head.length < MAGIC_BYTES) {
      const next = await rest.next();
      if (next.done) break;
      head = Buffer.concat([head, next.value]);
    }
    const whole = (async function* () {
      yield head;
      yield* { [Symbol.asyncIterator]: () => rest };
    })();
    const magic = head.toString("hex", 0, MAGIC_BYTES);
    if (magic.startsWith("1f8b"))
      yield* pipeline(whole, createGunzip({ chunkSize: 2 ** 18 }), () => undefined);
    else if (/^(28b52ffd|5.2a4d18)/.test(magic)) yield* unzstd(whole);
    else if (/^(fd377a585a00|425a683.3141)/.test(magic))
      throw new ImageError("xz and bzip2 are not supported");
    else yield* whole;
  } finally {
    await rest.return?.();
  }
}

async function* unzstd(input: Bytes): Bytes {
  const { Decompress } = await import("fzstd");
  const output: Uint8Array[] = [];
  const decoder = new Decompress((data) => {
    // The decoder moves its whole window after each block, and has no limit but 2 GiB.
    const { s: frame } = decoder as unknown as { s?: { w?: Uint8Array } };
    if ((frame?.w?.length ?? 0) > ZSTD_WINDOW_BYTES_MAX) {
      throw new ImageError(`its zstd needs a window of over ${ZSTD_WINDOW_BYTES_MAX / 2 ** 20} MiB`);
    }
    output.push(data);
  });
  for await (const chunk of input) {
    for (let at = 0; at < chunk.length; at += ZSTD_SLICE_BYTES) {
      decoder.push(chunk.subarray(at, at + ZSTD_SLICE_BYTES));
      if (output.length > 0) await setImmediate();
      yield* output.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* output;
}
