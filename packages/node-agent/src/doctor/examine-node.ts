import type { AgentFlags } from "../flags";
import { automaticRuntime, type RuntimeName } from "../runtimes/registry";
import { type Finding, messageOf, ok, problem, warning } from "./finding";
import { examineIllumos } from "./illumos";
import { examineLinux } from "./linux";

type Examination = (dataDir: string, flags: AgentFlags) => Finding[] | Promise<Finding[]>;

const EXAMINATIONS: Partial<Record<RuntimeName, Examination>> = {
  zones: (_, flags) => examineIllumos(flags),
  runc: (dataDir, flags) =>
    process.platform === "linux"
      ? examineLinux(dataDir, flags)
      : [problem("the runc runtime needs Linux", "Leave out --runtime.")],
  process: () => [
    warning(
      `pods are plain processes of ${process.getuid?.() === 0 ? "root" : "yours"}, with no isolation and no limits`,
      "Run as root, with no --runtime, to get containers.",
    ),
  ],
};

/** Whether this host can run pods as the flags ask. It changes nothing. */
export async function examineNode(dataDir: string, flags: AgentFlags): Promise<Finding[]> {
  let name;
  try {
    name = flags.runtime === "auto" ? automaticRuntime() : flags.runtime;
  } catch (error) {
    return [problem(messageOf(error), "Or give --no-agent, to run the control plane alone.")];
  }
  return [ok(`the runtime is ${name}`), ...((await EXAMINATIONS[name]?.(dataDir, flags)) ?? [])];
}
