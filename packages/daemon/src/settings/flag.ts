import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { flag } from "../flags";
import { Flag } from "../variable";

/** Gives `--settings` to every command of a program that has flags, and reads that file before they act. */
export function takeSettings(program: Command): void {
  const standard =
    process.getuid?.() === 0
      ? "/etc/reddwarf/settings.yaml"
      : join(homedir(), ".config", "reddwarf", "settings.yaml");
  const tops = program.commands.length > 0 ? program.commands : [program];
  const sections = new Map(tops.map((command) => [command.name(), command]));
  for (const [name, top] of sections) {
    for (const command of leavesOf(top).filter(({ options }) =>
      options.some((each) => each instanceof Flag),
    )) {
      // commander would ask for these before the file is read.
      const mandatory = command.options.filter((option) => option.mandatory);
      for (const option of mandatory) option.mandatory = false;

      command.addOption(flag("--settings <file>", `YAML that gives flags (default: ${standard})`));
      command.hook("preAction", async () => {
        const { settings = existsSync(standard) ? standard : undefined } = command.opts<{
          settings?: string;
        }>();
        if (settings && settings !== "/dev/null")
          await (await import("./apply")).applySettings(settings, { command, name, sections });
        const missing = mandatory.find(
          (option) => command.getOptionValue(option.attributeName()) === undefined,
        );
        if (missing) command.error(`error: required option '${missing.flags}' not specified`);
      });
    }
  }
}

function leavesOf(command: Command): Command[] {
  return command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];
}
