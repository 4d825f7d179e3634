import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Usage } from "../runtime";
import type { Cgroups } from "./cgroups";

/** Memory leaves out the file cache that the kernel would drop first, as the kubelet's working set does. */
export async function cgroupUsage(cgroups: Cgroups, ...cgroup: string[]): Promise<Usage> {
  const read = async (controller: "cpuacct" | "memory", file: string, key?: string) => {
    const text = await readFile(join(cgroups.directoryOf(controller, ...cgroup), file), "utf8");
    return Number(key ? (new RegExp(`^${key} (\\d+)`, "m").exec(text)?.[1] ?? 0) : text);
  };
  const [cpuNanos, chargedBytes, inactiveBytes] = await Promise.all(
    cgroups.isV2
      ? [
          read("cpuacct", "cpu.stat", "usage_usec").then((micros) => micros * 1000),
          read("memory", "memory.current"),
          read("memory", "memory.stat", "inactive_file"),
        ]
      : [
          read("cpuacct", "cpuacct.usage"),
          read("memory", "memory.usage_in_bytes"),
          read("memory", "memory.stat", "total_inactive_file"),
        ],
  );
  return { cpuNanos, memoryBytes: Math.max(chargedBytes - inactiveBytes, 0) };
}
