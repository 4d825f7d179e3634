import { execFile } from "node:child_process";
import { createReadStream } from "node:fs";
import { promisify } from "node:util";
import { Digester, shortDigest } from "../digest";
import { ImageError, isDiskFull, messageOf, tooLarge } from "../errors";
import { checkDigest } from "../manifest";
import { type Bytes, decompress, readTar } from "./tar";
import { LayerWriter } from "./writer";

export interface UnpackRequest {
  /** The file of the layer's tar, compressed or not. */
  readonly blob: string;
  readonly diffId: string;
  readonly directory: string;
  /** The layers below, the lowest first. */
  readonly lowers: readonly string[];
  /** For the whole image, of which the layers below have used a part. */
  readonly limit: { readonly usedBytes: number; readonly maxBytes: number };
  readonly onBytes: (blobBytesRead: number) => void;
  readonly signal: AbortSignal;
}

/** Gives the size of the uncompressed tar. After a failure the caller removes the directory. */
export async function unpackLayer(request: UnpackRequest): Promise<number> {
  const { diffId, limit, signal } = request;
  const digester = new Digester(diffId);
  let sizeBytes = 0;
  const checkSize = (bytes: number) => {
    if (limit.usedBytes + bytes > limit.maxBytes) throw tooLarge(limit.maxBytes);
  };

  async function* measured(): Bytes {
    const blob = createReadStream(request.blob, { highWaterMark: 2 ** 18 });
    for await (const chunk of decompress(blob)) {
      checkSize((sizeBytes += chunk.length));
      digester.update(chunk);
      request.onBytes(blob.bytesRead);
      signal.throwIfAborted();
      yield chunk;
    }
  }

  try {
    const writer = await LayerWriter.create(request.directory, request.lowers);
    await readTar(measured(), async (entry) => {
      signal.throwIfAborted();
      checkSize(entry.size);
      await writer.add(entry);
    });
    checkDigest(diffId, digester.finish());
    await writer.finish();
    return sizeBytes;
  } catch (error) {
    if (isDiskFull(error)) throw error;
    throw new ImageError(`layer ${shortDigest(diffId)}: ${messageOf(error)}`);
  }
}

/**
 * Keeps a power cut from leaving a layer of empty files. One sync of the file system is far quicker than one
 * for each file. ZFS, and so illumos, needs none: it never writes a rename before what came earlier.
 */
export async function syncToDisk(path: string, signal: AbortSignal): Promise<void> {
  const env = { PATH: `${process.env.PATH ?? ""}:/usr/bin:/bin` };
  if (process.platform === "linux") await promisify(execFile)("sync", ["-f", path], { env, signal });
}
