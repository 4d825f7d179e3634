// What processes use, from Linux's /proc.
import { readFileSync } from "node:fs";
import { sum } from "@reddwarf/core";

/** The unit of /proc's times, on every Linux. */
const TICK_MS = 10;

export function residentMiB(pids: readonly number[]): number {
  return sum(pids, (pid) => Number(/^VmRSS:\s+(\d+)/m.exec(read(pid, "status"))?.[1])) / 1024;
}

/** With that of its children that have ended, such as Redis's rewrites. */
export function cpuMs(pid: number): number {
  const fields = read(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ");
  return TICK_MS * sum(fields.slice(11, 15), Number);
}

/** What reaches the disk, which is a whole page for each small write that is synced. */
export function bytesWritten(pid: number): number {
  return Number(/^write_bytes: (\d+)/m.exec(read(pid, "io"))?.[1]);
}

export function nameOf(pid: number): string {
  return `${read(pid, "comm").trim()} ${pid}`;
}

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch (cause) {
    throw new Error(`cannot measure the process ${pid} of --pids: ${(cause as Error).message}`, { cause });
  }
}
