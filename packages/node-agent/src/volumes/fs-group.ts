// Another pod may be running in the volume, and swap any name for a link while this walks it. So each file is opened
// first, the kernel is asked where that file is, and the change is made to what was opened.
import { constants, type Stats } from "node:fs";
import { chmod, chown, type FileHandle, open, readdir, readlink, realpath, stat } from "node:fs/promises";
import type { PodSecurityContext } from "@reddwarf/core";
import { errorCode } from "@reddwarf/daemon";
import { O_PATH } from "./sub-path";

const IS_LINUX = process.platform === "linux";
const OPEN = constants.O_NOFOLLOW | (IS_LINUX ? O_PATH : constants.O_NONBLOCK | constants.O_NOCTTY);
const SLASH = Buffer.from("/");

class MovedError extends Error {}

/** A directory passes its group on to new files. */
const bitsFor = (file: Stats) => (file.isDirectory() ? 0o2770 : 0o660);
const isShared = (file: Stats, gid: number) =>
  file.gid === gid && (file.mode & bitsFor(file)) === bitsFor(file);

/** Gives the files and directories of a volume to a group. It follows no link, and stays on one file system. */
export async function applyFsGroup(
  volume: string,
  gid: number,
  policy: PodSecurityContext["fsGroupChangePolicy"],
): Promise<void> {
  const top = await stat(volume);
  if (policy === "OnRootMismatch" && isShared(top, gid)) return;

  // Bytes, since a container's file names need not be UTF-8.
  async function visit(path: Buffer): Promise<void> {
    const handle = await open(path, OPEN);
    try {
      const file = await handle.stat();
      const actual = await readlink(`/proc/self/${IS_LINUX ? "fd" : "path"}/${handle.fd}`, "buffer");
      if (!actual.equals(path)) throw new MovedError(`${path.toString()} has moved to ${actual.toString()}`);
      if (file.dev !== top.dev || !(file.isFile() || file.isDirectory())) return;
      for (const entry of file.isDirectory() ? await entriesOf(path) : [])
        await visit(entry).catch(ignoreMoved);
      // The top comes last, so that it matches only once all below it do.
      if (!isShared(file, gid)) await share(handle, file, gid);
    } finally {
      await handle.close();
    }
  }
  await visit(await realpath(volume, "buffer"));
}

async function entriesOf(directory: Buffer): Promise<Buffer[]> {
  const entries = await readdir(directory, { encoding: "buffer", withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile() || entry.isDirectory())
    .map(({ name }) => Buffer.concat([directory, SLASH, name]));
}

async function share(handle: FileHandle, file: Stats, gid: number): Promise<void> {
  const mode = (file.mode & 0o7777) | bitsFor(file);
  // A handle that can't read can't be changed directly either.
  const opened = `/proc/self/fd/${handle.fd}`;
  await (IS_LINUX ? chown(opened, -1, gid) : handle.chown(-1, gid));
  await (IS_LINUX ? chmod(opened, mode) : handle.chmod(mode));
}

function ignoreMoved(error: unknown): void {
  if (error instanceof MovedError) return;
  if (!["ENOENT", "ENOTDIR", "ELOOP"].includes(errorCode(error) ?? "")) throw error;
}
