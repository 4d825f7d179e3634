// Small files that describe what runs. They are not synced, since a power cut also ends what they describe,
// and at this size a blocking call is cheaper than a trip through the thread pool.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { errorCode } from "@reddwarf/daemon";

/** A later agent finds the whole record or none. */
export function writeRecord(path: string, record: object): void {
  writeFileSync(`${path}.new`, JSON.stringify(record), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

/** Undefined if there is none, or a power cut has damaged it. */
export function readRecord(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    if (error instanceof SyntaxError || errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}
