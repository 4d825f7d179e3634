import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "@reddwarf/daemon";
import type { Runtime, RuntimeOptions } from "./runtime";

/** Each is loaded when it is chosen. Opening one fails with a UserError if this host can't run it. */
export const RUNTIMES = {
  zones: async (options) => (await import("./zones/runtime")).openZones(options),
  runc: async (options) => (await import("./runc/runtime")).openRunc(options),
  process: async (options) => (await import("./process/runtime")).openProcess(options),
  simulated: async (options) => (await import("./simulated/runtime")).openSimulated(options),
} satisfies Record<string, (options: RuntimeOptions) => Promise<Runtime>>;

export type RuntimeName = keyof typeof RUNTIMES;

export const RUNTIME_NAMES = Object.keys(RUNTIMES) as RuntimeName[];

/** Each keeps its files under its own name in the agent's directory. */
export function runtimesUsedIn(agentDirectory: string): RuntimeName[] {
  return RUNTIME_NAMES.filter((name) => existsSync(join(agentDirectory, name)));
}

/** Never `simulated`, and never `process` for root, whose pods would own the host. */
export function automaticRuntime(): RuntimeName {
  if (process.getuid?.() !== 0) return "process";
  if (process.platform === "linux") return "runc";
  if (process.platform === "sunos") return "zones";
  throw new UserError("no runtime isolates pods on this system: run as another user than root");
}
