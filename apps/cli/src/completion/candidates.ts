import type { Command, Option } from "@reddwarf/daemon";
import { flagsOf } from "../service/flags-of";

/** The only line, where the shell is to offer the names of files. */
export const FILES = ":files";

const PATH = /^(file|directory|archive|module|old|new)$/;

interface Place {
  readonly command: Command;
  readonly operands: readonly string[];
  /** The flag whose value comes next. */
  readonly open?: Option;
}

/** What the last of the words may become, as lines of a word, a tab and a description. */
export function candidates(program: Command, words: readonly string[]): string[] {
  const joined = /^(--[^=]+)=(.*)$/.exec(words.at(-1) ?? "");
  const begun = joined?.[2] ?? words.at(-1) ?? "";
  const place = [...words.slice(0, -1), ...(joined?.slice(1, 2) ?? [])].reduce(step, {
    command: program,
    operands: [],
  });
  const lines = offers(place, begun);
  return lines[0] === FILES ? lines : lines.filter((line) => line.startsWith(begun));
}

function step({ command, operands, open }: Place, word: string): Place {
  if (open || (word === "help" && command.commands.length > 0)) return { command, operands };
  if (word.startsWith("-")) {
    const option = command.options.find(({ short, long }) => word === short || word === long);
    return { command, operands, open: option?.required ? option : undefined };
  }
  const inner = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
  if (inner) return { command: inner, operands: [] };
  if (operands.length === 0 && command.registeredArguments[1]?.name() === "flags")
    for (const option of flagsOf(word)) command.addOption(option);
  return { command, operands: [...operands, word] };
}

function offers({ command, operands, open }: Place, begun: string): string[] {
  if (open) return values(open.argChoices, /<(.*)>/.exec(open.flags)?.[1]);
  const help = command.createHelp();
  if (begun.startsWith("-"))
    return help.visibleOptions(command).map(({ long, description }) => `${long}\t${description}`);
  if (command.commands.length > 0)
    return help.visibleCommands(command).map((each) => `${each.name()}\t${each.description()}`);
  const argument = command.registeredArguments[operands.length];
  return values(argument?.argChoices, argument?.name());
}

function values(choices: readonly string[] | undefined, name = ""): string[] {
  return PATH.test(name) ? [FILES] : (choices ?? []).map((choice) => `${choice}\t`);
}
