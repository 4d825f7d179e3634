import type { RuntimeContainer } from "../runtimes/runtime";
import { readRecords } from "./log-file";

export interface LogOptions {
  readonly follow?: boolean;
  readonly timestamps?: boolean;
  readonly tailLines?: number;
  readonly limitBytes?: number;
  readonly sinceMs?: number;
}

/** A container's output as `kubectl logs` shows it. */
export async function* readLog(
  { logPath, exited }: Pick<RuntimeContainer, "logPath" | "exited">,
  { follow, timestamps, tailLines, limitBytes = Infinity, sinceMs }: LogOptions,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  if (!logPath) return;
  const followUntil = follow ? exited : undefined;
  let startsLine = true;
  for await (const records of readRecords(logPath, { tailLines, followUntil }, signal)) {
    const parts = [];
    for (const { time, text, endsLine } of records) {
      if (sinceMs && Date.parse(time) < sinceMs) continue;
      if (timestamps && startsLine) parts.push(Buffer.from(`${time.replace("+00:00", "Z")} `));
      parts.push(text);
      startsLine = endsLine;
    }
    const output = Buffer.concat(parts);
    if (output.length > 0) yield output.subarray(0, Math.min(output.length, limitBytes));
    limitBytes -= output.length;
    if (limitBytes <= 0) return;
  }
}
