// A subPath lies in a volume that running containers can change at any moment. So it is opened one name at a time,
// each relative to the open directory before it, and the kernel never follows a link. What was opened is mounted.
import * as fs from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import type { VolumeMount } from "@reddwarf/core";
import { errorCode } from "@reddwarf/daemon";
import { expandVariables } from "../pods/environment";
import { mountOpenFile } from "./host-mounts";

/** Linux's flag for a handle that can't read, so that opening a FIFO or a device has no effect. */
export const O_PATH = 0o10000000;
const LINKS_MAX = 40;
const DEPTH_MAX = 256;

/** Empty for the whole volume. */
export function subPathOf(mount: VolumeMount, env: Readonly<Record<string, string>>): string {
  const get = (name: string) => {
    if (Object.hasOwn(env, name) && env[name]) return env[name];
    throw new Error(`missing value for ${name}`);
  };
  const path = mount.subPathExpr ? expandVariables(mount.subPathExpr, { get }) : (mount.subPath ?? "");
  if (isAbsolute(path) || path.split("/").includes("..")) throw outside(path);
  return namesOf(path).join("/");
}

/** Mounts a path below a volume on `target`, which must not exist. Missing directories are made. */
export async function mountSubPath(volume: string, path: string, target: string): Promise<void> {
  const descriptor = openBeneath(volume, path);
  try {
    if (fs.fstatSync(descriptor).isDirectory()) fs.mkdirSync(target);
    else fs.writeFileSync(target, "", { flag: "wx" });
    await mountOpenFile(descriptor, target);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** For a runtime that confines nothing, where a link is checked only to tell of the mistake. */
export function resolveSubPath(volume: string, path: string): string {
  const root = fs.realpathSync(volume);
  return namesOf(path).reduce((parent, name) => {
    const next = join(parent, name);
    if (!fs.lstatSync(next, { throwIfNoEntry: false })) fs.mkdirSync(next);
    const real = fs.realpathSync(next);
    if (namesOf(relative(root, real)).includes("..")) throw outside(path);
    return real;
  }, root);
}

/** Links are followed by hand, for as long as they stay inside the volume. */
export function openBeneath(volume: string, path: string): number {
  const root = fs.realpathSync(volume);
  const top = fs.openSync(root, O_PATH);
  const { mode } = fs.fstatSync(top);
  const opened: number[] = [];
  const leave = (count: number) => opened.splice(opened.length - count).forEach((each) => fs.closeSync(each));
  const pending = namesOf(path);
  try {
    for (let links = 0, name; (name = pending.shift());) {
      if (name === "..") {
        if (opened.length === 0) throw outside(path);
        leave(1);
        continue;
      }
      const entry = `/proc/self/fd/${opened.at(-1) ?? top}/${name}`;
      const descriptor = openOrMake(entry, mode);
      if (opened.push(descriptor) > DEPTH_MAX)
        throw new Error(`"${path}" is over ${DEPTH_MAX} directories deep`);
      if (!fs.fstatSync(descriptor).isSymbolicLink()) continue;
      if (++links > LINKS_MAX) throw new Error(`"${path}" leads through too many links`);
      const target = fs.readlinkSync(entry);
      leave(isAbsolute(target) ? opened.length : 1);
      pending.unshift(...namesOf(isAbsolute(target) ? relative(root, target) : target));
    }
    return opened.pop() ?? fs.openSync(root, O_PATH);
  } catch (error) {
    const code = errorCode(error);
    throw code ? new Error(`"${path}" can't be opened: ${code}`) : error;
  } finally {
    leave(opened.length);
    fs.closeSync(top);
  }
}

/** A new directory gets the volume's mode, so that whoever may write to the volume may write to it. */
function openOrMake(entry: string, mode: number): number {
  const { O_NOFOLLOW, O_DIRECTORY } = fs.constants;
  if (fs.lstatSync(entry, { throwIfNoEntry: false })) return fs.openSync(entry, O_PATH | O_NOFOLLOW);
  fs.mkdirSync(entry, mode);
  const descriptor = fs.openSync(entry, O_DIRECTORY | O_NOFOLLOW);
  try {
    fs.fchmodSync(descriptor, mode);
    return descriptor;
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
}

function namesOf(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

function outside(path: string): Error {
  return new Error(`"${path}" reaches outside the volume`);
}
