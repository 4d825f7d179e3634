// What the readers of all formats share.
import type { Json } from "@reddwarf/core";

export const NESTING_MAX = 200;

export interface Decoded {
  readonly value: Json;
  /** The paths of the keys that were given twice. The last value counts. */
  readonly duplicateFields: readonly string[];
}

/** Input that its format doesn't allow, or that is past one of our limits. */
export class DecodeError extends Error {
  override readonly name = "DecodeError";
}

/** No caller reports more, and each path may be long. */
export const DUPLICATES_MAX = 100;

export const tooDeep = () => new DecodeError(`it is nested more than ${NESTING_MAX} levels deep`);

/** Drops a byte order mark, and turns UTF-16, which Windows' tools like to write, into UTF-8. */
export function toUtf8(input: Uint8Array): Buffer {
  const bytes = Buffer.isBuffer(input) ? input : Buffer.from(input);
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) return bytes.subarray(3);
  const isLittleEndian = bytes[0] === 0xff && bytes[1] === 0xfe;
  if (!isLittleEndian && !(bytes[0] === 0xfe && bytes[1] === 0xff)) return bytes;
  if (bytes.length % 2 !== 0) throw new DecodeError("its UTF-16 ends in the middle of a character");
  const units = Buffer.from(bytes.subarray(2));
  return Buffer.from((isLittleEndian ? units : units.swap16()).toString("utf16le"));
}
