import { resolve } from "node:path";
import { Command, Option, refuseFlag } from "@reddwarf/daemon";

export const DAEMONS = ["up", "apiserver", "scheduler", "controller", "agent", "host-operator"] as const;
export const STORES = ["redis", "sentinel"] as const;

export type Daemon = (typeof DAEMONS)[number];
export type Store = (typeof STORES)[number];
export type ServiceName = Daemon | Store;
export type InitName = "systemd" | "smf";

export interface ServiceFlags {
  readonly init: InitName;
  readonly root?: string;
  readonly user?: string;
  readonly configuration?: boolean;
}

const actions = () => import("./actions");

export function serviceCommand(): Command {
  const print = describing("print", "Print a daemon's systemd unit or SMF manifest")
    .option("--configuration", "print the configuration of redis or sentinel instead, without its password")
    .action(async (name: ServiceName, words: string[], flags: ServiceFlags) =>
      (await actions()).print(name, words, flags),
    );
  const install = describing("install", "Install a daemon as a service, and start or restart it")
    .addOption(rootOption())
    .action(async (name: ServiceName, words: string[], flags: ServiceFlags) =>
      (await actions()).install(name, words, flags),
    );
  const uninstall = naming("uninstall", "Stop a service and remove it. Its data stays, and pods run on")
    .addOption(rootOption())
    .action(async (name: ServiceName, flags: ServiceFlags) => (await actions()).uninstall(name, flags));
  return new Command("service")
    .description("Run the daemons, Redis and Sentinel under systemd or SMF")
    .addCommand(print)
    .addCommand(install)
    .addCommand(uninstall);
}

function naming(name: string, description: string): Command {
  const command = new Command(name).description(description);
  return command
    .addArgument(command.createArgument("<daemon>", "what the service runs").choices([...DAEMONS, ...STORES]))
    .addOption(
      new Option("--init <system>", "the service manager")
        .choices(["systemd", "smf"])
        .default(process.platform === "sunos" ? "smf" : "systemd"),
    );
}

function describing(name: string, description: string): Command {
  return naming(name, description)
    .argument("[flags...]", "the daemon's own. For those of redis and sentinel, end with: -- --help")
    .allowUnknownOption()
    .option("--user <name>", "run it as this user, who must exist", (user) =>
      /^[a-z_][\w-]{0,30}$/i.test(user) ? user : refuseFlag("must be a user's name"),
    );
}

function rootOption(): Option {
  return new Option("--root <directory>", "only change the files, below this directory").argParser((path) =>
    path ? resolve(path) : refuseFlag("must not be empty"),
  );
}
