import type { Command } from "commander";

/** Ends a command's `--help` with examples. Each is what follows the command's name. */
export function withExamples(command: Command, ...examples: string[]): Command {
  const nameOf = (each: Command): string => (each.parent ? `${nameOf(each.parent)} ` : "") + each.name();
  return command.addHelpText("after", () =>
    ["\nExamples:", ...examples.map((example) => `  ${nameOf(command)} ${example}`.trimEnd())].join("\n"),
  );
}
