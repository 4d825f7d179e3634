import { closeSync, mkdirSync, openSync, type Stats, statSync } from "node:fs";
import type { HostPathVolumeSource } from "@reddwarf/core";

const DIRECTORY = { noun: "directory", fits: (file: Stats) => file.isDirectory() };
const FILE = { noun: "file", fits: (file: Stats) => file.isFile() };
const makeDirectory = (path: string) => void mkdirSync(path, { recursive: true, mode: 0o755 });

interface PathType {
  readonly noun: string;
  readonly fits: (file: Stats) => boolean;
  readonly create?: (path: string) => void;
}

const TYPES: Record<NonNullable<HostPathVolumeSource["type"]>, PathType> = {
  "": { noun: "path", fits: () => true, create: makeDirectory },
  Directory: DIRECTORY,
  DirectoryOrCreate: { ...DIRECTORY, create: makeDirectory },
  File: FILE,
  FileOrCreate: { ...FILE, create: (path) => closeSync(openSync(path, "a", 0o644)) },
  Socket: { noun: "socket file", fits: (file) => file.isSocket() },
  CharDevice: { noun: "character device", fits: (file) => file.isCharacterDevice() },
  BlockDevice: { noun: "block device", fits: (file) => file.isBlockDevice() },
};

/** Creates the path if its type says so, and throws unless it is of that type. */
export function ensureHostPath({ path, type = "" }: HostPathVolumeSource): void {
  const { noun, fits, create } = TYPES[type];
  const inspect = () => statSync(path, { throwIfNoEntry: false });
  if (!inspect()) create?.(path);
  const file = inspect();
  if (!file || !fits(file)) throw new Error(`hostPath type check failed: ${path} is not a ${noun}`);
}
