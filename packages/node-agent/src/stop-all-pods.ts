import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pause } from "@reddwarf/client";
import type { Logger } from "@reddwarf/daemon";
import { claimAgentDirectory } from "./host/directory";
import { openProvisions } from "./pods/provisions";
import { RUNTIMES, runtimesUsedIn } from "./runtimes/registry";
import type { Runtime, Sandbox } from "./runtimes/runtime";

const GRACE_MS = 2000;

/**
 * Stops and removes the pods of a data directory whose agent has stopped. It needs no API server, and the
 * next agent starts them again. Resolves with their number.
 */
export async function stopAllPods(dataDir: string, logger: Logger): Promise<number> {
  if (!existsSync(join(dataDir, "agent"))) return 0;
  const { path: directory, release } = await claimAgentDirectory(dataDir);
  return removePods(directory, logger).finally(release);
}

/** Of a directory that is claimed. `afterwards` is given each runtime, once it is empty. */
export async function removePods(
  directory: string,
  logger: Logger,
  afterwards?: (runtime: Runtime) => Promise<void> | undefined,
): Promise<number> {
  const done = new AbortController();
  const { signal } = done;
  setMaxListeners(0, signal);
  let count = 0;
  try {
    for (const name of runtimesUsedIn(directory)) {
      const runtime = await RUNTIMES[name]({ directory: join(directory, name), logger, signal });
      const sandboxes = await runtime.recover();
      await Promise.all(sandboxes.map((sandbox) => shutDown(sandbox, signal)));
      for (const provision of await openProvisions({ directory, runtime, logger })) {
        await provision.releaseAllBut(new Set());
      }
      await afterwards?.(runtime);
      count += sandboxes.length;
    }
    return count;
  } finally {
    done.abort();
  }
}

async function shutDown(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  for (const container of sandbox.recovered) container.signal(container.identity.stopSignal);
  await Promise.race([Promise.all(sandbox.recovered.map(({ exited }) => exited)), pause(GRACE_MS, signal)]);
  await sandbox.destroy();
}
