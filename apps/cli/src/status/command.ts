import type { Command } from "@reddwarf/daemon";
import { clientCommand, type ClientFlags, outputFlag, type OutputFormat } from "../client-commands/flags";

export interface StatusFlags extends ClientFlags {
  readonly output?: OutputFormat;
}

export function statusCommand(): Command {
  return clientCommand("status", "Show on one screen whether the cluster is healthy")
    .addOption(outputFlag())
    .addHelpText(
      "after",
      "\nIt exits with 0 if all is well, 1 if something is not, and 2 if it was not allowed to see all.",
    )
    .action(async (flags: StatusFlags) => {
      process.exitCode = await (await import("./status")).status(flags);
    });
}
