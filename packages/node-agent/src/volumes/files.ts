import { randomUUID } from "node:crypto";
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { chmod, readdir, rename, rmdir, unlink } from "node:fs/promises";
import { errorCode } from "@reddwarf/daemon";
import { unmount } from "./host-mounts";

/** Well under the longest path that a system call takes. */
const DEPTH_BYTES_MAX = 512;

export function namesIn(directory: string): string[] {
  return existsSync(directory) ? readdirSync(directory) : [];
}

/** With exactly this mode, whatever the agent's umask. It may exist. */
export function makeDirectory(path: string, mode: number, gid?: number): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) mkdirSync(path, 0o700);
  if (gid !== undefined) chownSync(path, -1, gid);
  chmodSync(path, mode);
}

/**
 * Removes a tree that nothing runs in any more. It follows no link and enters no mount: each directory is
 * first tried with rmdir, which tells a mount point from a full directory, and a mount is only detached.
 */
export async function removeTree(root: string): Promise<void> {
  // Bytes, since a container's file names need not be UTF-8.
  const top = Buffer.from(root);
  const below = (directory: Buffer, name: Buffer | string) =>
    Buffer.concat([directory, Buffer.from("/"), Buffer.from(name)]);

  async function remove(path: Buffer, isDirectory: boolean): Promise<void> {
    for (let obstacle; (obstacle = await tryToRemove(path, isDirectory));) {
      if (obstacle === "mount") await unmount(path.toString());
      else if (obstacle === "file") isDirectory = false;
      else await empty(path);
    }
  }

  async function empty(directory: Buffer): Promise<void> {
    await chmod(directory, 0o700);
    // What lies too deep moves to the top, which is emptied again until it goes.
    if (directory.length - top.length > DEPTH_BYTES_MAX) return rename(directory, below(top, randomUUID()));
    for (const name of await readdir(directory, "buffer")) await remove(below(directory, name), true);
  }

  await remove(top, true);
}

async function tryToRemove(
  path: Buffer,
  isDirectory: boolean,
): Promise<"mount" | "file" | "content" | undefined> {
  try {
    await (isDirectory ? rmdir(path) : unlink(path));
    return undefined;
  } catch (error) {
    const code = errorCode(error);
    if (code === "ENOENT") return undefined;
    if (code === "EBUSY") return "mount";
    if (code === "ENOTDIR" && isDirectory) return "file";
    if (code === "ENOTEMPTY" || code === "EEXIST") return "content";
    throw error;
  }
}
