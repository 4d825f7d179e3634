import { UserError } from "@reddwarf/daemon";
import type { Runtime, RuntimeOptions } from "./runtime";

/** Each is loaded when it is chosen. Opening one fails with a UserError if this host can't run it. */
export const RUNTIMES = {
  runc: async (options) => (await import("./runc/runtime")).openRunc(options),
  process: async (options) => (await import("./process/runtime")).openProcess(options),
  simulated: async (options) => (await import("./simulated/runtime")).openSimulated(options),
} satisfies Record<string, (options: RuntimeOptions) => Promise<Runtime>>;

export type RuntimeName = keyof typeof RUNTIMES;

export const RUNTIME_NAMES = Object.keys(RUNTIMES) as RuntimeName[];

/** Never `simulated`, and never `process` for root, whose pods would own the host. */
export function automaticRuntime(): RuntimeName {
  if (process.getuid?.() !== 0) return "process";
  if (process.platform === "linux") return "runc";
  throw new UserError("no runtime isolates pods on this system: run as another user than root");
}
