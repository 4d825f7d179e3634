import { createHash } from "node:crypto";
import { lstat, mkdir, realpath } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { errorCode, UserError } from "./user-error";

/** Systems cut a socket's path short at a little over this. */
const PATH_BYTES_MAX = 100;
/** Longer than a daemon gives itself. */
const STOP_MS_MAX = 15_000;

/** Where a socket that belongs to an existing directory goes: in it, unless that path would be too long. */
export async function socketPath(directory: string, name: string): Promise<string> {
  const path = join(await realpath(directory), name);
  if (Buffer.byteLength(path) <= PATH_BYTES_MAX) return path;

  const uid = process.getuid?.() ?? 0;
  // Not TMPDIR, which may differ between the program that listens and the one that calls.
  const refuge = `/tmp/reddwarf-${uid}`;
  await mkdir(refuge, { recursive: true, mode: 0o700 });
  const found = await lstat(refuge);
  if (!found.isDirectory() || found.uid !== uid || (found.mode & 0o077) !== 0) {
    throw new UserError(`${refuge} must be a directory that only you can use`);
  }
  return join(refuge, createHash("sha256").update(path).digest("hex").slice(0, 32));
}

/** Undefined if nothing listens there. */
export function connectIfListening(path: string): Promise<Socket | undefined> {
  return new Promise((resolve, reject) => {
    const socket = connect(path, () => resolve(socket)).on("error", (error) => {
      // A reset means that it closed with this call in its queue.
      if (["ENOENT", "ECONNREFUSED", "ECONNRESET"].includes(errorCode(error) ?? "")) resolve(undefined);
      else reject(error);
    });
  });
}

export async function isListening(path: string): Promise<boolean> {
  return (await connectIfListening(path))?.destroy() !== undefined;
}

/** Sends a request to stop to whatever listens there, and waits until it has hung up. False if nothing did. */
export async function askToStop(path: string, request: string): Promise<boolean> {
  const socket = await connectIfListening(path);
  if (!socket) return false;
  await new Promise((resolve, reject) => {
    socket.setTimeout(STOP_MS_MAX, () => {
      reject(
        new UserError(`the process at ${path} has not stopped in ${STOP_MS_MAX / 1000} s: is it suspended?`),
      );
      socket.destroy();
    });
    socket.on("close", resolve).resume().write(request);
  });
  return true;
}
