// A protobuf message as numbered fields, before a schema gives them meaning.
import protobuf from "protobufjs/minimal.js";
import { DecodeError } from "./syntax";

export type WireValue = number | Buffer;

const VARINT = 0;
const FIXED_64 = 1;
const LENGTH_DELIMITED = 2;

export function fieldsOf(message: WireValue): [number, WireValue][] {
  const fields: [number, WireValue][] = [];
  readAll(bytesOf(message), (reader) => {
    const tag = reader.uint32();
    const [number, wireType] = [tag >>> 3, tag & 7];
    if (wireType === VARINT) fields.push([number, readInteger(reader)]);
    else if (wireType === LENGTH_DELIMITED) fields.push([number, reader.bytes() as Buffer]);
    // Kubernetes has no other type of this width.
    else if (wireType === FIXED_64) fields.push([number, reader.double()]);
    else reader.skipType(wireType);
  });
  return fields;
}

/** A list of numbers may come as one field for each, or packed into one. */
export function packedIntegers(wire: WireValue): number[] {
  if (typeof wire === "number") return [wire];
  const integers: number[] = [];
  readAll(wire, (reader) => integers.push(readInteger(reader)));
  return integers;
}

export function bytesOf(wire: WireValue): Buffer {
  if (typeof wire === "number") throw new DecodeError("a number stands where text or a message belongs");
  return wire;
}

export function integerOf(wire: WireValue): number {
  if (typeof wire !== "number") throw new DecodeError("text or a message stands where a number belongs");
  return wire;
}

function readAll(bytes: Buffer, readNext: (reader: protobuf.Reader) => void): void {
  const reader = protobuf.Reader.create(bytes);
  try {
    while (reader.pos < reader.len) readNext(reader);
  } catch (error) {
    throw new DecodeError(`it is cut short or corrupt (${(error as Error).message})`);
  }
}

function readInteger(reader: protobuf.Reader): number {
  return protobuf.util.LongBits.from(reader.int64()).toNumber();
}
