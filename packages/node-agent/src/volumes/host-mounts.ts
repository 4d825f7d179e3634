// The mounts that volumes need on the host itself. They take root.
import { statSync } from "node:fs";
import { dirname } from "node:path";
import { findTool, runTool } from "../host/programs";

const IS_ILLUMOS = findTool("zoneadm") !== undefined;

/** Does nothing if one is mounted there. Without a size, it may take half of the host's memory. */
export async function mountTmpfs(path: string, sizeBytes?: number): Promise<void> {
  if (statSync(path).dev !== statSync(dirname(path)).dev) return;
  const options = ["mode=700", "nosuid", ...(sizeBytes ? [`size=${sizeBytes}`] : [])].join();
  // On illumos nosuid covers devices too.
  const how = IS_ILLUMOS
    ? ["-F", "tmpfs", "-o", options, "swap"]
    : ["-t", "tmpfs", "-o", `${options},nodev`, "reddwarf"];
  await runTool(["mount", ...how, path]);
}

/** On Linux, mounts the very file that this process has open, whatever has become of its name. */
export async function mountOpenFile(descriptor: number, target: string): Promise<void> {
  const source = `/proc/${process.pid}/fd/${descriptor}`;
  await runTool(["mount", "--no-canonicalize", "--bind", "--make-private", source, target]);
}

export async function unmount(path: string): Promise<void> {
  await runTool(["umount", ...(IS_ILLUMOS ? [] : ["--lazy", "--no-canonicalize"]), path]);
}
