// A directory whose files all change at once. They live in a generation, `..data` links to that, and each name
// that a reader uses links through `..data`. Containers can't write here. The calls block: it is all in memory.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, normalize, relative } from "node:path";
import { makeDirectory } from "./files";
import type { VolumeFile } from "./projection";

const DATA = "..data";

/** Without it, all belongs to the agent's user. */
export interface Ownership {
  readonly fsGroup: number | undefined;
}

/** Does nothing if the files are there already, since programs reload when `..data` changes. */
export function writeAtomically(
  directory: string,
  files: readonly VolumeFile[],
  ownership?: Ownership,
): void {
  const outside = files.find(({ path }) => /^(\.\.|\/|\.$)/.test(normalize(path)));
  if (outside) throw new Error(`the path "${outside.path}" is not inside the volume`);
  if (holds(join(directory, DATA), files)) return;
  const mode = ownership?.fsGroup === undefined ? 0o755 : 0o2755;
  const generation = join(directory, `..${randomBytes(8).toString("hex")}`);
  const makeParents = (path: string) => {
    if (path !== directory) makeParents(dirname(path));
    makeDirectory(path, mode, ownership?.fsGroup);
  };
  try {
    makeParents(generation);
    for (const { path, content, mode, uid } of files) {
      const file = join(generation, path);
      if (dirname(file) !== generation) makeParents(dirname(file));
      fs.writeFileSync(file, content, { mode: 0o600 });
      if (ownership) fs.chownSync(file, uid ?? -1, ownership.fsGroup ?? -1);
      fs.chmodSync(file, mode);
    }
    fs.symlinkSync(relative(directory, generation), `${generation}.link`);
    fs.renameSync(`${generation}.link`, join(directory, DATA));
  } finally {
    completeWrite(directory);
  }
}

/** Finishes or undoes a write, however far it came. Says whether the directory has its files. */
export function completeWrite(directory: string): boolean {
  if (!fs.existsSync(directory)) return false;
  const current = fs.existsSync(join(directory, DATA)) ? fs.readlinkSync(join(directory, DATA)) : undefined;
  const unlinked = new Set(current ? fs.readdirSync(join(directory, current)) : []);
  for (const entry of fs.readdirSync(directory, { withFileTypes: true })) {
    const { name } = entry;
    if (name === DATA || name === current || unlinked.delete(name)) continue;
    // Anything else is the mount point of another volume.
    if (name.startsWith("..") || entry.isSymbolicLink())
      fs.rmSync(join(directory, name), { recursive: true, force: true });
  }
  for (const name of unlinked) fs.symlinkSync(join(DATA, name), join(directory, name));
  return current !== undefined;
}

/** Makes `copy` what `path` in the directory is now, and an empty directory if it is nothing. No update reaches it. */
export function snapshot(directory: string, path: string, copy: string): void {
  const source = join(directory, path);
  const { mode, gid } = fs.statSync(source, { throwIfNoEntry: false }) ?? fs.statSync(directory);
  // A file is never changed once it is written, so a hard link is as good as a copy.
  if ((mode & fs.constants.S_IFMT) === fs.constants.S_IFREG) {
    fs.linkSync(fs.realpathSync(source), copy);
    return;
  }
  makeDirectory(copy, mode, gid === process.getgid?.() ? undefined : gid);
  for (const name of fs.existsSync(source) ? fs.readdirSync(source) : []) {
    snapshot(source, name, join(copy, name));
  }
}

/** Makes the place where a volume is mounted inside this one, as a runtime can't once this one is read-only. */
export function makeMountPoint(directory: string, path: string, isFile: boolean): void {
  const names = path.split("/");
  for (let depth = 1; depth <= names.length; depth++) {
    const next = join(directory, ...names.slice(0, depth));
    if (fs.existsSync(next)) continue;
    if (isFile && depth === names.length) fs.writeFileSync(next, "");
    else makeDirectory(next, 0o755);
  }
}

function holds(data: string, files: readonly VolumeFile[]): boolean {
  const isSame = ({ path, content, mode }: VolumeFile) =>
    (fs.statSync(join(data, path)).mode & 0o777) === mode &&
    fs.readFileSync(join(data, path)).equals(content);
  try {
    const present = fs.readdirSync(data, { recursive: true, withFileTypes: true });
    return present.filter((entry) => entry.isFile()).length === files.length && files.every(isSame);
  } catch {
    return false;
  }
}
