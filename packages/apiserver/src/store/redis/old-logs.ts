import { readdirSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";
import { type DaemonContext, nextRound } from "@reddwarf/daemon";

const LOOK_MS = 1000;
const STEP_MS = 25;
const STEP_BYTES = 4 * 2 ** 20;

/**
 * After a rewrite Redis deletes its old log, and a file system that frees 400 MB at once holds up every fsync for
 * 0.2 s. So this keeps each of its files open, and once one has no name left, frees it in steps.
 */
export async function freeOldLogsGently(directory: string, { logger, signal }: DaemonContext): Promise<void> {
  const held = new Map<string, FileHandle>();

  async function look(): Promise<void> {
    // Waking a thread for this each second would cost more than the call.
    const names = readdirSync(directory).filter((name) => /^appendonly\..*\.(rdb|aof)$/.test(name));
    for (const name of names) if (!held.has(name)) held.set(name, await open(join(directory, name), "r+"));
    for (const [name, file] of held) {
      if (names.includes(name)) continue;
      held.delete(name);
      void shrink(file)
        .catch(complain)
        .finally(() => file.close());
    }
  }

  async function shrink(file: FileHandle): Promise<void> {
    const { nlink, size } = await file.stat();
    // Somebody keeps it under another name.
    if (nlink > 0) return;
    for (let left = size - STEP_BYTES; left > 0 && (await nextRound(STEP_MS, signal)); left -= STEP_BYTES)
      await file.truncate(left);
  }

  function complain(error: unknown): void {
    logger.debug({ error: String(error) }, "could not look after Redis' old logs");
  }

  do await look().catch(complain);
  while (await nextRound(LOOK_MS, signal));
  await Promise.all([...held.values()].map((file) => file.close()));
}
