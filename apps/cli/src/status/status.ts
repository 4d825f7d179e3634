import { withCluster } from "../client-commands/cluster";
import { printData } from "../client-commands/data";
import { print } from "../client-commands/terminal";
import type { StatusFlags } from "./command";
import { gather } from "./gather";
import { reportOf } from "./report";
import { linesOf } from "./text";

const EXIT = { Healthy: 0, Unhealthy: 1, Unknown: 2 };

export async function status(flags: StatusFlags): Promise<number> {
  const facts = await withCluster(flags, gather);
  const report = reportOf(facts, Date.now());
  if (flags.output) await printData(report, flags.output);
  else print(linesOf(report, Date.now()));
  return EXIT[report.health];
}
