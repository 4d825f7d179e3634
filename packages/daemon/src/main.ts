import { REDDWARF_VERSION } from "@reddwarf/core";
import type { Command } from "commander";
import { describeError } from "./log/redact";
import { takeSettings } from "./settings/flag";
import { UserError } from "./user-error";

/** Runs a program's command line, and exits with its result. */
export async function main(program: Command, name = program.name()): Promise<never> {
  try {
    takeSettings(program);
    await program.name(name).version(REDDWARF_VERSION).parseAsync();
  } catch (error) {
    // A system call's message already names the cause and the path.
    const isPlain = error instanceof UserError || (error instanceof Error && "syscall" in error);
    console.error(isPlain ? `${name}: ${error.message}` : describeError(error));
    process.exitCode = 1;
  }
  for (const output of [process.stdout, process.stderr])
    await new Promise((resolve) => output.write("", resolve));
  process.exit();
}
