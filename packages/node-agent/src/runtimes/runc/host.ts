import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { UserError } from "@reddwarf/daemon";
import { findTool, runTool } from "../../host/programs";
import { readNumber } from "../supervised/container";
import { capabilitiesIn } from "./capabilities";
import { Cgroups } from "./cgroups";

export interface RuncHost {
  readonly runc: string;
  readonly runcVersion: string;
  readonly conmon: string;
  readonly cgroups: Cgroups;
  /** An agent that is itself confined can't give more than it has. */
  readonly capabilities: readonly string[];
  readonly oomScoreAdjustmentMin: number;
}

/** Each program, and the Debian package that has it. */
export const TOOLS = {
  runc: "runc",
  conmon: "conmon",
  ip: "iproute2",
  mount: "mount",
  unshare: "util-linux",
  nsenter: "util-linux",
  flock: "util-linux",
};

export function ownCapabilities(): string[] {
  const mask = /^CapBnd:\s*(\w+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  return capabilitiesIn(BigInt(`0x${mask}`));
}

export async function inspectHost(directory: string): Promise<RuncHost> {
  if (process.platform !== "linux" || process.getuid?.() !== 0) {
    throw new UserError("the runc runtime needs root on Linux; --runtime process needs neither");
  }
  if (directory.includes(","))
    throw new UserError("runc can't use a data directory with a comma in its path");
  const missing = new Set(Object.entries(TOOLS).flatMap(([tool, from]) => (findTool(tool) ? [] : [from])));
  const [runc, conmon] = [findTool("runc"), findTool("conmon")];
  if (!runc || !conmon || missing.size > 0) {
    throw new UserError(`the runc runtime needs more programs: install ${[...missing].join(", ")}`);
  }
  const [version, mounts] = await Promise.all([
    runTool([runc, "--version"]),
    readFile("/proc/self/mounts", "utf8"),
  ]);
  const capabilities = ownCapabilities();
  const owner = createHash("sha256").update(directory).digest("hex").slice(0, 12);
  return {
    runc,
    runcVersion: /version (\S+)/.exec(version)?.[1] ?? "unknown",
    conmon,
    cgroups: new Cgroups(mounts, `reddwarf-${owner}`),
    capabilities,
    oomScoreAdjustmentMin: capabilities.includes("SYS_RESOURCE")
      ? -1000
      : readNumber("/proc/self/oom_score_adj"),
  };
}
