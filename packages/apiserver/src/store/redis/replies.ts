// What the scripts write, read back.
import type { LogEntry, Versioned, WriteResult } from "../backend";

const COLON = 0x3a;

export function readResult(line: string, batch: string): WriteResult {
  if (line === "stale") return { kind: "stale" };
  if (line.startsWith("claimed ")) return { kind: "claimed", claim: line.slice("claimed ".length) };
  return { kind: "committed", revision: Number(line), batch };
}

/** `REVISION:VALUE` */
export function readVersioned(stored: Buffer): Versioned {
  const colon = stored.indexOf(COLON);
  return { revision: Number(stored.toString("latin1", 0, colon)), value: stored.subarray(colon + 1) };
}

/** Field names alternate with their values, in the order that the scripts write them. */
export type RawEntry = [
  id: Buffer,
  fields: [Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer],
];

export function readEntry([id, [, opName, , batchId, , key, , value, , previous]]: RawEntry): LogEntry {
  const revision = parseInt(id.toString("latin1"));
  const op = opName.toString("latin1") as LogEntry["op"];
  const batch = batchId.toString("latin1");
  if (op === "begin") return { op, revision, batch };
  return {
    op,
    revision,
    batch,
    key: key.toString(),
    value,
    previous: previous.length > 0 ? readVersioned(previous) : undefined,
  };
}
