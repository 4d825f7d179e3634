// Every start loads this file, so what the commands do is loaded when they run.
import { Command, dataDirFlag, durationMs, flag, Option, refuseFlag } from "@reddwarf/daemon";
import { nodeNameFlag } from "@reddwarf/node-agent/command";
import { type ClientFlags, clientCommand } from "../client-commands/flags";
import type { JoinFlags } from "./join";
import type { ResetFlags } from "./reset";
import type { CreateFlags } from "./token";

const TTL_MAX = "720h";

export function tokenCommand(): Command {
  const create = clientCommand("create", "Make a token, and print the command with which a new host joins")
    .addOption(flag("--ttl <duration>", "how long it is good").argParser(ttl).default(durationMs("1h"), "1h"))
    .addOption(
      new Option("--control-plane", "for a host that is to get the cluster's keys and serve its API"),
    )
    .addOption(
      flag("--server <url>", "where new hosts reach the API, if not where it says").argParser(serverUrl),
    )
    .action(async (flags: CreateFlags) => (await import("./token")).createToken(flags));
  const list = clientCommand("list", "List the tokens").action(async (flags: ClientFlags) =>
    (await import("./token")).listTokens(flags),
  );
  const remove = clientCommand("delete", "Delete a token. Hosts that have joined with it stay")
    .argument("<id>", "the token, or its part before the dot")
    .action(async (id: string, flags: ClientFlags) => (await import("./token")).deleteToken(id, flags));
  return new Command("token")
    .description("Manage the tokens with which hosts join")
    .addCommand(create)
    .addCommand(list)
    .addCommand(remove);
}

export function joinCommand(): Command {
  const command = new Command("join")
    .description('Give this host its credentials for a cluster. "reddwarf token create" prints this command')
    .argument("<url>", "of one of the cluster's API servers", serverUrl)
    .addOption(flag("--token <token>", "lets this host in").makeOptionMandatory())
    .addOption(
      flag("--ca-hash <hash>", "by which the cluster is known").argParser(caHash).makeOptionMandatory(),
    )
    .addOption(flag("--control-plane", "also receive the cluster's keys, to serve its API from here"))
    .addOption(nodeNameFlag())
    .addOption(dataDirFlag());
  return command.action(async (url: string, flags: JoinFlags) =>
    (await import("./join")).join(url, flags, command),
  );
}

/** Its switches have no variables: one that a shell has had for long must not remove data. */
export function resetCommand(): Command {
  return new Command("reset")
    .description("Remove what Reddwarf has made on this host, but for the data of volumes")
    .addOption(dataDirFlag())
    .option("-y, --yes", "don't ask")
    .option("--remove-store", "also remove the private Redis' data, which is every object of its cluster")
    .action(async (flags: ResetFlags) => (await import("./reset")).reset(flags));
}

function ttl(text: string): number {
  return durationMs(text) <= durationMs(TTL_MAX)
    ? durationMs(text)
    : refuseFlag(`must be at most ${TTL_MAX}`);
}

function serverUrl(text: string): string {
  const url = text.startsWith("https://") && URL.canParse(text) ? new URL(text) : undefined;
  return url ? url.origin + url.pathname.replace(/\/$/, "") : refuseFlag("must be like https://HOST:6443");
}

function caHash(text: string): string {
  return /^sha256:[0-9a-f]{64}$/i.test(text)
    ? text.toLowerCase()
    : refuseFlag("must be sha256: and 64 hex digits");
}
