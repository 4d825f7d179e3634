import { execFile } from "node:child_process";
import { link, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { errorCode } from "@reddwarf/daemon";
import { messageOf } from "../errors";
import { IS_ROOT } from "./attributes";

export const WHITEOUT_PREFIX = ".wh.";
export const OPAQUE_MARKER = ".wh..wh..opq";

/**
 * Hides the lower layers' files at these paths: with overlayfs' device 0:0 where we may make one, or else with
 * a marker as in the tar. Whoever may not make the device here can't mount an overlay here either.
 */
export async function writeWhiteouts(paths: readonly string[]): Promise<void> {
  let useDevices = IS_ROOT && process.platform === "linux";
  let device: string | undefined;
  for (const path of paths) {
    if (device && (await linkIfRoom(device, path))) continue;
    useDevices &&= await makeDevice(path);
    if (useDevices) device = path;
    else await writeFile(join(dirname(path), WHITEOUT_PREFIX + basename(path)), "", { flag: "wx" });
  }
}

/** Node has no mknod, and a link is a hundred times cheaper than a process. */
async function linkIfRoom(device: string, path: string): Promise<boolean> {
  try {
    await link(device, path);
    return true;
  } catch (error) {
    if (errorCode(error) === "EMLINK") return false;
    throw error;
  }
}

async function makeDevice(path: string): Promise<boolean> {
  const env = { PATH: `${process.env.PATH ?? ""}:/usr/bin:/bin`, LC_ALL: "C" };
  try {
    await promisify(execFile)("mknod", ["-m", "0", "--", path, "c", "0", "0"], { env });
    return true;
  } catch (error) {
    if (messageOf(error).trimEnd().endsWith("Operation not permitted")) return false;
    throw error;
  }
}
