// One `up` at a time uses a data directory. It holds a socket there, which `down` calls to stop it.
// Unlike a file with a process id, a socket can't be mistaken for a live one after a crash.
import { once } from "node:events";
import { chmod, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { askToStop, connectIfListening, socketPath, UserError } from "@reddwarf/daemon";

const lockOf = (dataDir: string) => socketPath(dataDir, "up.sock");

/** Holds the directory until this process exits. */
export async function lockCluster(dataDir: string, onStopRequest: () => void): Promise<void> {
  await refuseRunningCluster(dataDir);
  const path = await lockOf(dataDir);
  await rm(path, { force: true });
  const server = createServer((caller) =>
    caller.on("error", () => caller.destroy()).once("data", onStopRequest),
  );
  await once(server.listen(path).unref(), "listening");
  await chmod(path, 0o600);
}

export async function refuseRunningCluster(dataDir: string): Promise<void> {
  const holder = await connectIfListening(await lockOf(dataDir));
  if (!holder) return;
  holder.destroy();
  throw new UserError(`a cluster is already running in ${dataDir}: stop it, or give another --data-dir`);
}

/** Resolves when the holder, if any, has exited. */
export async function stopLockHolder(dataDir: string): Promise<void> {
  const path = await lockOf(dataDir);
  // A process that exits may hang up a moment before it stops listening.
  while (await askToStop(path, "stop\n"));
}

export async function isClusterRunning(dataDir: string): Promise<boolean> {
  return (await connectIfListening(await lockOf(dataDir)))?.destroy() !== undefined;
}
