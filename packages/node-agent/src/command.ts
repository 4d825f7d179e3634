import {
  type Command,
  daemonCommand,
  type DaemonFlags,
  dataDirFlag,
  defaultBrandFlag,
  flag,
  followKubeconfig,
  kubeconfigFlag,
  portNumber,
  runDaemon,
} from "@reddwarf/daemon";
import type { AgentOptions } from "./agent";
import { agentFlags } from "./flags";

export { type AgentFlags, agentFlags } from "./flags";
export { podMaxPidsFlag, zonepathPrefixFlag } from "./runtimes/zones/flags";

type Flags = Omit<AgentOptions, "config"> & DaemonFlags & { readonly kubeconfig: string };

export function agentCommand(): Command {
  const command = daemonCommand("agent", "Join this host to a cluster as a node, and run its pods");
  const own = [
    kubeconfigFlag(),
    dataDirFlag(),
    defaultBrandFlag(),
    flag("--bind <address>", "where the API server reaches this agent (default: the address that faces it)"),
    flag("--port <port>", "the port of this agent (default: a free one)").argParser(portNumber),
  ];
  for (const option of [...own, ...agentFlags()]) command.addOption(option);
  return command.action((flags: Flags) =>
    runDaemon(flags, async (context) => {
      const [config, { startAgent }] = await Promise.all([
        followKubeconfig(flags.kubeconfig, context),
        import("./agent"),
      ]);
      return startAgent({ ...flags, config }, context);
    }),
  );
}
