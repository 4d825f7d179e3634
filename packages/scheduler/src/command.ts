import { checkDnsSubdomain, DEFAULT_SCHEDULER_NAME } from "@reddwarf/core";
import {
  type Command,
  daemonCommand,
  type DaemonFlags,
  defaultBrandFlag,
  flag,
  followKubeconfig,
  kubeconfigFlag,
  refuseFlag,
  runDaemon,
} from "@reddwarf/daemon";

interface SchedulerFlags extends DaemonFlags {
  readonly kubeconfig: string;
  readonly defaultBrand: string;
  readonly schedulerName: string;
}

export function schedulerCommand(): Command {
  return daemonCommand("scheduler", "Bind pods to nodes")
    .addOption(kubeconfigFlag())
    .addOption(defaultBrandFlag())
    .addOption(
      flag("--scheduler-name <name>", "bind the pods that have this spec.schedulerName")
        .argParser((name) => {
          const problem = checkDnsSubdomain(name);
          return problem ? refuseFlag(problem) : name;
        })
        .default(DEFAULT_SCHEDULER_NAME),
    )
    .action((flags: SchedulerFlags) =>
      runDaemon(flags, async (context) => {
        const { defaultBrand, schedulerName } = flags;
        const config = await followKubeconfig(flags.kubeconfig, context);
        return (await import("./daemon")).startScheduler({ config, defaultBrand, schedulerName }, context);
      }),
    );
}
