import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pause } from "@reddwarf/client";
import type { Logger } from "@reddwarf/daemon";
import { claimAgentDirectory } from "./host/directory";
import { openProvisions } from "./pods/provisions";
import { RUNTIMES, runtimesUsedIn } from "./runtimes/registry";
import type { RuntimeOptions, Sandbox } from "./runtimes/runtime";

const GRACE_MS = 2000;

/**
 * Stops and removes the pods of a data directory whose agent has stopped. It needs no API server, and the
 * next agent starts them again. Resolves with their number.
 */
export async function stopAllPods(dataDir: string, logger: Logger): Promise<number> {
  if (!existsSync(join(dataDir, "agent"))) return 0;
  const { path: directory, release } = await claimAgentDirectory(dataDir);
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  try {
    return await removePods({ directory, logger, signal: done.signal });
  } finally {
    done.abort();
    release();
  }
}

async function removePods({ directory, logger, signal }: RuntimeOptions): Promise<number> {
  let count = 0;
  for (const name of runtimesUsedIn(directory)) {
    const runtime = await RUNTIMES[name]({ directory: join(directory, name), logger, signal });
    const sandboxes = await runtime.recover();
    await Promise.all(sandboxes.map((sandbox) => shutDown(sandbox, signal)));
    for (const provision of await openProvisions({ directory, runtime, logger })) {
      await provision.releaseAllBut(new Set());
    }
    count += sandboxes.length;
  }
  return count;
}

async function shutDown(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  for (const container of sandbox.recovered) container.signal(container.identity.stopSignal);
  await Promise.race([Promise.all(sandbox.recovered.map(({ exited }) => exited)), pause(GRACE_MS, signal)]);
  await sandbox.destroy();
}
