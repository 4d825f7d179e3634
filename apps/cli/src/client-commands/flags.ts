// The flags of the commands that talk to a cluster. Every start loads this file, so it imports little.
import { checkDnsLabel } from "@reddwarf/core";
import { Command, dataDirFlag, flag, Option, refuseFlag } from "@reddwarf/daemon";

export interface ClientFlags {
  readonly kubeconfig?: string;
  readonly dataDir?: string;
  readonly namespace?: string;
}

export type OutputFormat = "json" | "yaml";

/** A command with the flags that `withCluster` reads. */
export function clientCommand(name: string, description: string): Command {
  const dataDir = dataDirFlag();
  dataDir.description = "use the kubeconfig of the cluster in this directory";
  return new Command(name)
    .description(description)
    .addOption(
      flag("--kubeconfig <file>", "how to reach the cluster; else KUBECONFIG, or the data directory's"),
    )
    .addOption(dataDir.default(undefined))
    .hook("preAction", (command) => {
      // Like any variable, KUBECONFIG wins over the settings file, which fills in only what has no source.
      if (process.env.KUBECONFIG && !command.getOptionValueSource("dataDir"))
        command.setOptionValueWithSource("dataDir", undefined, "env");
    });
}

export function namespaceFlag(description = "else the kubeconfig's, or default"): Option {
  return new Option("-n, --namespace <name>", description).argParser((name) => {
    const problem = checkDnsLabel(name);
    return problem ? refuseFlag(problem) : name;
  });
}

export function outputFlag(): Option {
  return new Option("-o, --output <format>", "print data instead of text").choices(["json", "yaml"]);
}
