import { constants, copyFile, link, lstat, mkdir, readdir, readlink, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { ImageError } from "../errors";
import { PLAIN_DIRECTORY, setAttributes } from "./attributes";
import { MergedDirectory } from "./merged";

/** Copies what shows through a stack of layers. Every path is made afresh, so none leads through a symlink. */
export async function flatten(
  layers: readonly string[],
  directory: string,
  signal: AbortSignal,
): Promise<void> {
  await mkdir(directory, { recursive: true });
  if ((await readdir(directory)).length > 0) throw new ImageError("it is not empty");
  const copiesByInode = new Map<bigint, string>();

  async function copyDirectory(source: MergedDirectory, target: string): Promise<void> {
    for (const [name, entry] of await source.entries()) {
      signal.throwIfAborted();
      const path = join(target, name);
      if (entry.kind === "directory") {
        await mkdir(path, 0o700);
        await copyDirectory(entry, path);
      } else if (entry.kind === "symlink") {
        await symlink(await readlink(entry.path), path);
        await setAttributes(path, "symlink", await lstat(entry.path));
      } else await copyOrLink(entry.path, path);
    }
    await setAttributes(target, "directory", source.path ? await lstat(source.path) : PLAIN_DIRECTORY);
  }

  async function copyOrLink(source: string, target: string): Promise<void> {
    const { ino, nlink, uid, gid, mode, mtime } = await lstat(source, { bigint: true });
    const earlier = copiesByInode.get(ino);
    if (earlier) return link(earlier, target);
    if (nlink > 1) copiesByInode.set(ino, target);
    await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    await setAttributes(target, "file", { uid: Number(uid), gid: Number(gid), mode: Number(mode), mtime });
  }

  try {
    await copyDirectory(new MergedDirectory(layers), directory);
  } catch (error) {
    for (const name of await readdir(directory)) await rm(join(directory, name), { recursive: true });
    throw error;
  }
}
