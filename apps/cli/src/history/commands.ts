import { type Command, Option, refuseFlag, wholeNumber } from "@reddwarf/daemon";
import {
  clientCommand,
  type ClientFlags,
  namespaceFlag,
  outputFlag,
  type OutputFormat,
} from "../client-commands/flags";
import { parseTime } from "./time";

export interface HistoryFlags extends ClientFlags {
  readonly output?: OutputFormat;
  readonly reveal?: boolean;
}

export interface ListingFlags extends HistoryFlags {
  readonly diff?: boolean;
  readonly limit: number;
}

const TIMES = "a time such as 30m (ago), 14:30, or 2030-01-31T14:30:00Z";
const time = (text: string) => parseTime(text) ?? refuseFlag(`must be ${TIMES}`);
const isRevision = (text: string) => /^\d{1,16}$/.test(text);
const revealFlag = () => new Option("--reveal", "show the values of Secrets");

function pastCommand(name: string, description: string, namespace = namespaceFlag()): Command {
  return clientCommand(name, description).addOption(namespace).addOption(outputFlag());
}

function listingCommand(name: string, description: string, namespace?: Option): Command {
  return pastCommand(name, description, namespace)
    .option("--diff", "show each change line by line")
    .addOption(revealFlag())
    .addOption(
      new Option("--limit <count>", "show only so many of the latest")
        .argParser(wholeNumber(1, 1e6))
        .default(200),
    );
}

export function historyCommand(): Command {
  return listingCommand("history", "List an object's revisions, also after it was deleted")
    .argument("<kind/name...>", "such as deployment/web")
    .action(async (words: string[], flags: ListingFlags) =>
      (await import("./listings")).history(words, flags),
    );
}

export function changesCommand(): Command {
  return listingCommand("changes", "List what people changed", namespaceFlag("else the whole cluster"))
    .addOption(new Option("--since <time>", `${TIMES} (default: 1h)`).argParser(time))
    .addOption(new Option("--until <time>", "likewise").argParser(time))
    .option("--all", "the controllers' writes too")
    .action(async (flags: ListingFlags) => (await import("./listings")).changes(flags));
}

export function getCommand(): Command {
  return pastCommand("get", "Show objects as they were")
    .argument("<kind[/name]...>", "such as pods, or deployment/web")
    .addOption(
      new Option("--at <moment>", `a revision, or ${TIMES}`)
        .argParser((text) =>
          isRevision(text) ? text : (parseTime(text) ?? refuseFlag(`must be a revision, or ${TIMES}`)),
        )
        .makeOptionMandatory(),
    )
    .option("-A, --all-namespaces", "in every namespace")
    .option("-l, --selector <labels>", "only those with these labels")
    .addOption(revealFlag())
    .action(async (words: string[], flags: HistoryFlags & { at: string }) =>
      (await import("./get")).get(words, flags),
    );
}

export function undoCommand(): Command {
  return pastCommand("undo", "Take back the last change that a person made to an object, or its deletion")
    .argument("<kind/name...>", "such as deployment/web, or namespace/shop")
    .addOption(
      new Option("--to <revision>", "bring back the content of this revision").argParser((text) =>
        isRevision(text) ? text : refuseFlag("must be a revision, as `reddwarf history` lists them"),
      ),
    )
    .option("-y, --yes", "don't ask")
    .option("--dry-run", "only show what it would do")
    .action(async (words: string[], flags: HistoryFlags) => (await import("./undo")).undo(words, flags));
}
