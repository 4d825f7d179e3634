import { createLogger } from "@reddwarf/daemon";
import { runFleet } from "@reddwarf/node-agent/fleet";
import type { FleetFlags } from "@reddwarf/node-agent/fleet-flags";
import { withCluster } from "../client-commands/cluster";
import type { ClientFlags } from "../client-commands/flags";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Unlike a daemon it has no deadline for stopping, since removing a large fleet takes its time. A second signal ends it. */
export function simulate(flags: ClientFlags & FleetFlags): Promise<void> {
  const stopping = new AbortController();
  const stop = () => {
    for (const name of STOP_SIGNALS) process.off(name, stop);
    stopping.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, stop);
  const logger = createLogger("info", "auto");
  return withCluster(flags, (cluster) => runFleet(flags, { ...cluster, logger, signal: stopping.signal }));
}
