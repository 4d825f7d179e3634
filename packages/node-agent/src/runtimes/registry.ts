import { UserError } from "@reddwarf/daemon";
import type { Runtime, RuntimeOptions } from "./runtime";

/** Each is loaded when it is chosen. Opening one fails with a UserError if this host can't run it. */
export const RUNTIMES = {
  simulated: async (options) => (await import("./simulated/runtime")).openSimulated(options),
} satisfies Record<string, (options: RuntimeOptions) => Promise<Runtime>>;

export type RuntimeName = keyof typeof RUNTIMES;

export const RUNTIME_NAMES = Object.keys(RUNTIMES) as RuntimeName[];

/** Never `simulated`, and never `process` for root, whose pods would own the host. */
export function automaticRuntime(): RuntimeName {
  throw new UserError("give --runtime simulated");
}
