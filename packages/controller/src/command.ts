import {
  type Command,
  daemonCommand,
  type DaemonFlags,
  durationMs,
  flag,
  kubeconfigFlag,
  type Option,
  readKubeconfigFlag,
  runDaemon,
} from "@reddwarf/daemon";
import { EVENT_TTL_MS } from "./options";

interface ControllerFlags extends DaemonFlags {
  readonly kubeconfig: string;
  readonly nodeMonitorGracePeriod: number;
  readonly eventTtl: number;
}

/** Its value is in milliseconds. */
export function nodeMonitorGracePeriodFlag(): Option {
  return flag(
    "--node-monitor-grace-period <duration>",
    "how long a node may be silent before it is NotReady and its pods are replaced",
  )
    .argParser(durationMs)
    .default(40_000, "40s");
}

/** Its value is in milliseconds. */
export function eventTtlFlag(): Option {
  return flag("--event-ttl <duration>", "how long an Event is kept after its last write")
    .argParser(durationMs)
    .default(EVENT_TTL_MS, "1h");
}

export function controllerCommand(): Command {
  return daemonCommand("controller", "Run the built-in controllers")
    .addOption(kubeconfigFlag())
    .addOption(nodeMonitorGracePeriodFlag())
    .addOption(eventTtlFlag())
    .action((flags: ControllerFlags) =>
      runDaemon(flags, async (context) => {
        const config = await readKubeconfigFlag(flags.kubeconfig);
        const { startController } = await import("./start");
        const { nodeMonitorGracePeriod: nodeMonitorGraceMs, eventTtl: eventTtlMs } = flags;
        return startController({ config, nodeMonitorGraceMs, eventTtlMs }, context);
      }),
    );
}
