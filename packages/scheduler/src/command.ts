import { checkDnsSubdomain, DEFAULT_SCHEDULER_NAME } from "@reddwarf/core";
import {
  apiGroupFlag,
  type Command,
  daemonCommand,
  type DaemonFlags,
  defaultBrandFlag,
  flag,
  followKubeconfig,
  kubeconfigFlag,
  leaderElectFlag,
  refuseFlag,
  runDaemon,
  UserError,
  withExamples,
} from "@reddwarf/daemon";

interface SchedulerFlags extends DaemonFlags {
  readonly kubeconfig?: string;
  readonly config?: string;
  readonly leaderElect: boolean;
  readonly apiGroup?: string;
  readonly defaultBrand: string;
  readonly schedulerName: string;
}

const EXAMPLES = ["--kubeconfig /var/lib/reddwarf/scheduler.kubeconfig"];

export function schedulerCommand(): Command {
  return withExamples(daemonCommand("scheduler", "Bind pods to nodes"), ...EXAMPLES)
    .addOption(kubeconfigFlag().makeOptionMandatory(false))
    .addOption(flag("--config <file>", "a KubeSchedulerConfiguration: profiles, plugins and extenders"))
    .addOption(leaderElectFlag())
    .addOption(apiGroupFlag())
    .addOption(defaultBrandFlag())
    .addOption(
      flag("--scheduler-name <name>", "bind the pods that have this spec.schedulerName")
        .argParser((name) => {
          const problem = checkDnsSubdomain(name);
          return problem ? refuseFlag(problem) : name;
        })
        .default(DEFAULT_SCHEDULER_NAME),
    )
    .action(async (flags: SchedulerFlags) => {
      const { defaultBrand, schedulerName, apiGroup } = flags;
      const configuration = flags.config
        ? await (await import("./config/load")).loadConfiguration(flags.config, schedulerName)
        : undefined;
      const kubeconfig = flags.kubeconfig ?? configuration?.kubeconfig;
      if (!kubeconfig)
        throw new UserError("give --kubeconfig, or a --config with clientConnection.kubeconfig");
      await runDaemon(flags, async (context) => {
        const config = await followKubeconfig(kubeconfig, context);
        const { startScheduler } = await import("./daemon");
        const candidacy = flags.leaderElect && {};
        return startScheduler(
          { config, defaultBrand, schedulerName, configuration, candidacy, apiGroup },
          context,
        );
      });
    });
}
