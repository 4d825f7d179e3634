// One `up` at a time uses a data directory. `down` stops it through the socket of its lock.
import {
  askToStop,
  holderOf,
  isListening,
  type Lock,
  socketPath,
  takeLock,
  UserError,
} from "@reddwarf/daemon";

const lockOf = (directory: string): Lock => ({ directory, name: "up" });

const inUse = (dataDir: string) =>
  new UserError(`a cluster is already running in ${dataDir}: stop it, or give another --data-dir`);

/** Holds the directory until this process exits. */
export async function lockCluster(dataDir: string, onStopRequest?: () => void): Promise<void> {
  const release = !(await earlierRelease(dataDir)) && (await takeLock(lockOf(dataDir), onStopRequest));
  if (!release) throw inUse(dataDir);
  process.once("exit", release);
}

export async function refuseRunningCluster(dataDir: string): Promise<void> {
  if (await isClusterRunning(dataDir)) throw inUse(dataDir);
}

/** Resolves when the holder, if any, has exited. */
export async function stopLockHolder(dataDir: string): Promise<void> {
  const socket = await holderIn(dataDir);
  // A process that exits may hang up a moment before it stops listening.
  while (socket && (await askToStop(socket, "stop\n")));
}

export async function isClusterRunning(dataDir: string): Promise<boolean> {
  return (await holderIn(dataDir)) !== undefined;
}

async function holderIn(dataDir: string): Promise<string | undefined> {
  return (await holderOf(lockOf(dataDir))) ?? earlierRelease(dataDir);
}

/** An `up` from before an upgrade may still run, and has this socket for its lock. */
async function earlierRelease(dataDir: string): Promise<string | undefined> {
  const socket = await socketPath(dataDir, "up.sock");
  return (await isListening(socket)) ? socket : undefined;
}
