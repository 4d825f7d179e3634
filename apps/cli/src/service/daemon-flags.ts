import { resolve } from "node:path";
import { apiserverCommand } from "@reddwarf/apiserver/command";
import { controllerCommand } from "@reddwarf/controller/command";
import { hostOperatorCommand } from "@reddwarf/controller/host-operator-command";
import { type Command, dataDirFlag, type Option, takeSettings, UserError } from "@reddwarf/daemon";
import { agentCommand } from "@reddwarf/node-agent/command";
import { schedulerCommand } from "@reddwarf/scheduler/command";
import { upCommand, type UpFlags } from "../up";
import type { Daemon } from "./command";

export const COMMANDS: Readonly<Record<Daemon, () => Command>> = {
  up: upCommand,
  apiserver: apiserverCommand,
  scheduler: schedulerCommand,
  controller: controllerCommand,
  agent: agentCommand,
  "host-operator": hostOperatorCommand,
};

export interface DaemonLine {
  /** What flags and variables gave, to be given to the service as flags. `--data-dir` is left out. */
  readonly args: readonly string[];
  /** With the settings file and the defaults. */
  readonly values: Partial<UpFlags> & { dataDir: string; kubeconfig?: string; auditLogPath?: string };
  /** The files and directories among them. */
  readonly paths: readonly string[];
  readonly takesDataDir: boolean;
}

const isPath = (option: Option) => /<(file|directory)>$/.test(option.flags);

/** Checks a command line as the daemon will, without running it. */
export async function readDaemonLine(name: Daemon, words: readonly string[]): Promise<DaemonLine> {
  const command = COMMANDS[name]().action(() => undefined);
  const find = (long: string) => command.options.find((option) => option.long === long);
  const takesDataDir = find("--data-dir") !== undefined;
  // It tells the others where their kubeconfigs are.
  if (!takesDataDir) command.addOption(dataDirFlag());
  command.setOptionValueWithSource("dataDir", "/var/lib/reddwarf", "default");
  find("--kubeconfig")?.makeOptionMandatory(false);
  takeSettings(command);

  const args: string[] = [];
  for (const option of command.options.filter((each) => each.name() !== "data-dir")) {
    const carry = (text?: string) => args.push(`--${option.name()}`, ...carried(option, text));
    command.on(`option:${option.name()}`, carry);
    command.on(`optionEnv:${option.name()}`, carry);
  }
  await command.parseAsync(words, { from: "user" });
  const values = command.opts<DaemonLine["values"]>();
  const paths = command.options
    .filter(isPath)
    .map((option) => command.getOptionValue(option.attributeName()) as unknown)
    .flatMap((path) => (typeof path === "string" ? resolve(path) : []));
  return { args, values, paths, takesDataDir };
}

function carried(option: Option, text: string | undefined): string[] {
  if (text === undefined) return [];
  if (/\/\/[^/:]*:.+@/.test(text)) {
    throw new UserError(
      `--${option.name()} holds a password, which every user could read in a service: ` +
        "use --redis-password-file, or a settings file that only root can read",
    );
  }
  // A service starts in another directory.
  return [isPath(option) && text !== "" ? resolve(text) : text];
}
