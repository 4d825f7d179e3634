import { storeFlags } from "@reddwarf/apiserver/command";
import { Command, flag, Option } from "@reddwarf/daemon";
import type { RestoreFlags } from "./actions";
import type { DataFlags } from "./reach-store";

const actions = () => import("./actions");

function storeCommand(name: string, description: string): Command {
  const command = new Command(name).description(description).configureHelp({ sortOptions: true });
  for (const option of storeFlags()) command.addOption(option);
  return command.addOption(flag("--redis-url <url>", "the cluster's Redis, unless it is the private one"));
}

export function backupCommand(): Command {
  return storeCommand("backup", "Save every object and the cluster's keys to a file, while the cluster runs")
    .argument("<file>", "must not exist yet; - for standard output")
    .action(async (file: string, flags: DataFlags) => (await actions()).backUp(file, flags));
}

export function restoreCommand(): Command {
  return storeCommand("restore", "Bring a stopped cluster back from a backup")
    .argument("<file>", "- for standard input")
    .option("--replace", "discard what the store holds of this cluster")
    .addOption(
      new Option("--keys-only", "write the cluster's keys to this host, and leave Redis alone").conflicts(
        "replace",
      ),
    )
    .action(async (file: string, flags: RestoreFlags) => (await actions()).restore(file, flags));
}

export function secretsCommand(): Command {
  const rotate = storeCommand(
    "rotate-key",
    "Encrypt every Secret with a new key, while the cluster runs",
  ).action(async (flags: DataFlags) => (await actions()).rotateKey(flags));
  return new Command("secrets").description("Manage the encryption of Secrets").addCommand(rotate);
}
