import { findConfig, HostConfigs, KubeconfigError, runOperator } from "@reddwarf/client";
import { checkDnsLabel } from "@reddwarf/core";
import {
  apiGroupFlag,
  type Command,
  daemonCommand,
  type DaemonFlags,
  flag,
  leaderElectFlag,
  readKubeconfigFlag,
  refuseFlag,
  runDaemon,
  UserError,
} from "@reddwarf/daemon";

interface OperatorFlags extends DaemonFlags {
  readonly kubeconfig?: string;
  readonly apiGroup?: string;
  readonly namespaces?: string[];
  readonly leaderElect: boolean;
}

export function hostOperatorCommand(): Command {
  return daemonCommand("host-operator", "Run the HostConfig operator alone, as on another Kubernetes")
    .addOption(
      flag(
        "--kubeconfig <file>",
        "how to reach the API server; unless given, KUBECONFIG or the pod's account",
      ),
    )
    .addOption(apiGroupFlag())
    .addOption(
      flag("--namespaces <names>", "work in these alone, with commas between them").argParser(namespaceList),
    )
    .addOption(leaderElectFlag())
    .action((flags: OperatorFlags) =>
      runDaemon(flags, async ({ logger, metrics, signal }) => {
        const config = await (flags.kubeconfig ? readKubeconfigFlag(flags.kubeconfig) : foundConfig());
        const { runHostConfigs } = await import("./controller");
        const group = flags.apiGroup ?? HostConfigs.group;
        const stopped = runOperator({
          name: `host-operator.${group}`,
          controllers: [
            (context) => {
              metrics.add(...context.watchSet.metrics("reddwarf_host_operator"));
              return runHostConfigs(context, group);
            },
          ],
          namespaces: flags.namespaces,
          electsLeader: flags.leaderElect,
          ...{ config, logger, signal },
        });
        return { stopped };
      }),
    );
}

function foundConfig() {
  return findConfig().catch((error: unknown) => {
    throw error instanceof KubeconfigError ? new UserError(error.message) : error;
  });
}

function namespaceList(text: string): string[] {
  const names = text.split(",").map((name) => name.trim());
  const wrong = names.find((name) => checkDnsLabel(name));
  return wrong === undefined
    ? names
    : refuseFlag(`holds ${JSON.stringify(wrong)}, which is no namespace's name`);
}
