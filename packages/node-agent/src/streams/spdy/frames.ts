// A frame of SPDY/3.1 is eight bytes and a payload:
//   control  1 | version (15 bits) | type (16)   flags (8) | length (24)
//   data     0 | stream id (31)                  flags (8) | length (24)
import { ProtocolError } from "../channel";

export const Control = { synStream: 1, synReply: 2, reset: 3, ping: 6, headers: 8 } as const;
export const FIN = 1;
export const PAYLOAD_BYTES_MAX = 2 ** 20;

const HEAD_BYTES = 8;
const CONTROL_VERSION = 0x8003;

export type Frame = { readonly flags: number; readonly payload: Buffer } & (
  { readonly kind: "control"; readonly type: number } | { readonly kind: "data"; readonly streamId: number }
);

export function encodeFrame(frame: Frame): Buffer {
  const head = Buffer.allocUnsafe(HEAD_BYTES);
  head.writeUInt32BE(frame.kind === "data" ? frame.streamId : CONTROL_VERSION * 2 ** 16 + frame.type);
  head.writeUInt32BE(frame.flags * 2 ** 24 + frame.payload.length, 4);
  return Buffer.concat([head, frame.payload]);
}

/** Cuts a byte stream into frames. A bad one is refused by its head, before its payload is waited for. */
export class FrameReader {
  private chunks: Buffer[] = [];
  private heldBytes = 0;
  private neededBytes = HEAD_BYTES;

  *read(chunk: Buffer): Generator<Frame> {
    this.chunks.push(chunk);
    this.heldBytes += chunk.length;
    if (this.heldBytes < this.neededBytes) return;
    let rest = this.chunks.length > 1 ? Buffer.concat(this.chunks) : chunk;
    while (rest.length >= (this.neededBytes = frameBytes(rest))) {
      yield decodeFrame(rest.subarray(0, this.neededBytes));
      rest = rest.subarray(this.neededBytes);
    }
    this.chunks = rest.length > 0 ? [rest] : [];
    this.heldBytes = rest.length;
  }
}

const isControl = (bytes: Buffer) => bytes.readInt8() < 0;

function frameBytes(bytes: Buffer): number {
  if (bytes.length < HEAD_BYTES) return HEAD_BYTES;
  if (isControl(bytes) && bytes.readUInt16BE() !== CONTROL_VERSION)
    throw new ProtocolError("a frame is not of SPDY/3");
  const length = bytes.readUIntBE(5, 3);
  if (length > PAYLOAD_BYTES_MAX) throw new ProtocolError(`a frame is over ${PAYLOAD_BYTES_MAX} bytes`);
  return HEAD_BYTES + length;
}

function decodeFrame(bytes: Buffer): Frame {
  const [flags, payload] = [bytes.readUInt8(4), bytes.subarray(HEAD_BYTES)];
  return isControl(bytes)
    ? { kind: "control", type: bytes.readUInt16BE(2), flags, payload }
    : { kind: "data", streamId: bytes.readUInt32BE(), flags, payload };
}
