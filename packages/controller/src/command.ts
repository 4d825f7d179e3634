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

interface ControllerFlags extends DaemonFlags {
  readonly kubeconfig: string;
  readonly nodeMonitorGracePeriod: number;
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

export function controllerCommand(): Command {
  return daemonCommand("controller", "Run the built-in controllers")
    .addOption(kubeconfigFlag())
    .addOption(nodeMonitorGracePeriodFlag())
    .action((flags: ControllerFlags) =>
      runDaemon(flags, async (context) => {
        const config = await readKubeconfigFlag(flags.kubeconfig);
        const { startController } = await import("./start");
        return startController({ config, nodeMonitorGraceMs: flags.nodeMonitorGracePeriod }, context);
      }),
    );
}
