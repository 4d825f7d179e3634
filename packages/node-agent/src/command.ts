import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type Command,
  daemonCommand,
  type DaemonFlags,
  dataDirFlag,
  defaultBrandFlag,
  flag,
  followKubeconfig,
  portNumber,
  readJoined,
  runDaemon,
  UserError,
  withExamples,
} from "@reddwarf/daemon";
import type { AgentOptions } from "./agent";
import { agentFlags, nodeNameOf } from "./flags";

export { type AgentFlags, agentFlags, nodeNameFlag, nodeNameOf } from "./flags";
export { podMaxPidsFlag, zonepathPrefixFlag } from "./runtimes/zones/flags";

type Flags = Omit<AgentOptions, "config"> & DaemonFlags & { readonly kubeconfig?: string };

const EXAMPLES = [
  "--supported-brands reddwarf,lx",
  "--kubeconfig agent.kubeconfig --node-name a --node-labels disk=ssd",
];

export function agentCommand(): Command {
  const command = withExamples(
    daemonCommand("agent", "Join this host to a cluster as a node, and run its pods"),
    ...EXAMPLES,
  );
  const own = [
    flag(
      "--kubeconfig <file>",
      "how to reach the API server (default: agent.kubeconfig in the data directory)",
    ),
    dataDirFlag(),
    defaultBrandFlag(),
    flag("--bind <address>", "where the API server reaches this agent (default: the address that faces it)"),
    flag("--port <port>", "the port of this agent (default: a free one)").argParser(portNumber),
    flag(
      "--rotate-server-certificates",
      "in another Kubernetes, have its CA sign the certificate of this port",
    ),
  ];
  for (const option of [...own, ...agentFlags()]) command.addOption(option);
  return command.action((flags: Flags) =>
    runDaemon(flags, async (context) => {
      const [config, joined, { startAgent }] = await Promise.all([
        followKubeconfig(flags.kubeconfig ?? ownKubeconfig(flags.dataDir), context),
        readJoined(flags.dataDir),
        import("./agent"),
      ]);
      return startAgent({ ...flags, config, nodeName: nodeNameOf(command, joined) }, context);
    }),
  );
}

function ownKubeconfig(dataDir: string): string {
  const path = join(dataDir, "agent.kubeconfig");
  if (existsSync(path)) return path;
  throw new UserError(`cannot find ${path}: run "reddwarf join" first, or give --kubeconfig`);
}
