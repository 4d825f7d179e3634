// What the runc runtime needs of its host.
import { existsSync, readFileSync, statfsSync } from "node:fs";
import { release } from "node:os";
import type { AgentFlags } from "../flags";
import { findTool, runTool } from "../host/programs";
import { Cgroups } from "../runtimes/runc/cgroups";
import { ownCapabilities, TOOLS } from "../runtimes/runc/host";
import { nearestExisting } from "./data-directory";
import { attempt, type Finding, ok, problem, warning } from "./finding";

/** By the numbers that statfs gives. overlayfs can't keep a container's changes on these. */
const UNFIT_FILE_SYSTEMS = new Map([
  [0x794c7630, "overlayfs"],
  [0x6969, "NFS"],
]);

export async function examineLinux(dataDir: string, flags: AgentFlags): Promise<Finding[]> {
  const tools = { ...TOOLS, ...(flags.podNetwork === "bridge" && { nft: "nftables" }) };
  return [
    examinePrivileges(),
    ...(await Promise.all(Object.entries(tools).map(([name, from]) => examineTool(name, from)))),
    ...(flags.podNetwork === "bridge" ? [examineConntrack()] : []),
    await attempt("Mount the cpu, memory and pids controllers under /sys/fs/cgroup.", examineCgroups),
    examineOverlay(dataDir),
    ...(dataDir.includes(",")
      ? [problem("runc can't use a data directory with a comma in its path", "Give another --data-dir.")]
      : []),
  ];
}

function examinePrivileges(): Finding {
  const otherwise = "or run as another user with --runtime process.";
  if (process.getuid?.() !== 0)
    return problem("the runc runtime needs root", "Run as root, or give --runtime process.");
  const held = ownCapabilities();
  const lacking = ["SYS_ADMIN", "NET_ADMIN"].filter((name) => !held.includes(name));
  if (lacking.length === 0) return ok("you are root, and may make namespaces and mounts");
  return problem(
    `root lacks ${lacking.join(" and ")} here`,
    `In a container, make it privileged; ${otherwise}`,
  );
}

function examineConntrack(): Finding {
  if (findTool("conntrack")) return ok("conntrack is installed, for UDP Services");
  return warning(
    "conntrack is not installed, so a UDP client of a Service may keep a backend that is gone",
    "Install the package conntrack.",
  );
}

function examineTool(name: string, from: string): Promise<Finding> {
  return attempt(`Install the package ${from}.`, async () => {
    const path = findTool(name);
    if (!path) throw new Error(`${name} is not installed`);
    if (name !== "runc" && name !== "conmon") return ok(`${name} is at ${path}`);
    const version = /version (\S+)/.exec(await runTool([path, "--version"]))?.[1] ?? "of an unknown version";
    return ok(`${name} ${version} is at ${path}`);
  });
}

function examineCgroups(): Finding {
  const cgroups = new Cgroups(readFileSync("/proc/self/mounts", "utf8"), "");
  const lacking = cgroups.lackingControllers();
  if (lacking.length > 0) throw new Error(`cgroups can't be used for ${lacking.join(", ")}`);
  if (cgroups.isRootOccupied) {
    return problem(
      "/sys/fs/cgroup is a container's cgroup and holds processes, so pods can't have cgroups below it",
      "Move each process in its cgroup.procs to a child, such as /sys/fs/cgroup/init.",
    );
  }
  return ok(`cgroup ${cgroups.isV2 ? "v2" : "v1"} limits CPU, memory and processes`);
}

function examineOverlay(dataDir: string): Finding {
  const loss = "so no image but reddwarf.io/host can run";
  const isKnown =
    /\boverlay$/m.test(readFileSync("/proc/filesystems", "utf8")) ||
    existsSync(`/lib/modules/${release()}/kernel/fs/overlayfs`);
  if (!isKnown) return warning(`the kernel has no overlayfs, ${loss}`, "Load it: modprobe overlay");
  const unfit = UNFIT_FILE_SYSTEMS.get(statfsSync(nearestExisting(dataDir)).type);
  if (!unfit) return ok("the kernel has overlayfs, for images");
  return warning(`the data directory is on ${unfit}, ${loss}`, "Give a --data-dir on ext4, XFS or Btrfs.");
}
