// The mounts that volumes need on the host itself. They take root, and are written for Linux.
import { statSync } from "node:fs";
import { dirname } from "node:path";
import { runTool } from "../host/programs";

/** Does nothing if one is mounted there. Without a size, it may take half of the host's memory. */
export async function mountTmpfs(path: string, sizeBytes?: number): Promise<void> {
  if (statSync(path).dev !== statSync(dirname(path)).dev) return;
  const options = ["mode=700", "nosuid", "nodev", ...(sizeBytes ? [`size=${sizeBytes}`] : [])];
  await runTool(["mount", "-t", "tmpfs", "-o", options.join(), "reddwarf", path]);
}

/** Mounts the very file that this process has open, whatever has become of its name. */
export async function mountOpenFile(descriptor: number, target: string): Promise<void> {
  const source = `/proc/${process.pid}/fd/${descriptor}`;
  await runTool(["mount", "--no-canonicalize", "--bind", "--make-private", source, target]);
}

export async function unmount(path: string): Promise<void> {
  await runTool(["umount", "--lazy", "--no-canonicalize", path]);
}
