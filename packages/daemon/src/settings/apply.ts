import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { Flag, parseSwitch } from "../variable";
import { type Entry, readSettings } from "./read";

// Both lists are fixed, since a daemon's own program knows no other command, and must still tell a mistake.
const SECTIONS = [
  "up",
  "apiserver",
  "scheduler",
  "controller",
  "agent",
  "host-operator",
  "backup",
  "restore",
];
/** Flags that mean the same to every command, unlike `port` or `kubeconfig`. */
const SHARED =
  `data-dir log-level log-format default-brand redis-url redis-prefix redis-password-file redis-ca redis-cert
  redis-key redis-min-replicas redis-allow-data-loss`.split(/\s+/);

/** Commands that act on what another runs, and so read its section. */
const FOLLOWS: Readonly<Record<string, string>> = {
  down: "up",
  doctor: "up",
  reset: "up",
  image: "agent",
  join: "agent",
};

interface Target {
  readonly command: Command;
  /** Of the command, or of the group that it is in. */
  readonly name: string;
  readonly sections: ReadonlyMap<string, Command>;
}

/** Checks the whole file, as far as this program knows its flags, and fills in what no flag or variable gave. */
export async function applySettings(path: string, { command, name, sections }: Target): Promise<void> {
  const chosen = new Map<string, Entry>();
  const own: Entry[] = [];
  for (const entry of await readSettings(path)) {
    if (SHARED.includes(entry.key)) {
      chosen.set(entry.key, entry);
      continue;
    }
    if (!SECTIONS.includes(entry.key)) refuseAtTop(entry, sections);
    const entries = entry.entries();
    const owner = sections.get(entry.key);
    if (owner)
      for (const each of entries) valueOf(each, flagOf(owner, each.key) ?? refuseUnknown(each, owner), path);
    if (entry.key === (FOLLOWS[name] ?? name)) own.push(...entries);
  }
  for (const entry of own) chosen.set(entry.key, entry);

  for (const entry of chosen.values()) {
    const flag = flagOf(command, entry.key);
    if (!flag) continue;
    const value = valueOf(entry, flag, path);
    const source = command.getOptionValueSource(flag.attributeName()) ?? "default";
    // A variable that turns a switch off leaves no source.
    if (source === "default" && !process.env[flag.variable])
      command.setOptionValueWithSource(flag.attributeName(), value, "config");
  }
}

function flagOf(command: Command, key: string): Flag | undefined {
  return command.options.find(
    (each): each is Flag => each instanceof Flag && each.name() === key && key !== "settings",
  );
}

function valueOf(entry: Entry, flag: Flag, path: string): unknown {
  let text = entry.text();
  if (!flag.required && !flag.optional)
    return (parseSwitch(text) ?? entry.refuse("must be true or false")) !== flag.negate;
  if (/<(file|directory)>$/.test(flag.flags))
    text = resolve(dirname(path), text.replace(/^~(?=\/|$)/, homedir));
  try {
    return flag.parseArg ? flag.parseArg<unknown>(text, undefined) : text;
  } catch (error) {
    if (!(error instanceof InvalidArgumentError)) throw error;
    return entry.refuse(`is invalid. ${error.message}`);
  }
}

function refuseAtTop(entry: Entry, sections: Target["sections"]): never {
  const owners = [...sections].filter(
    ([name, command]) => SECTIONS.includes(name) && flagOf(command, entry.key),
  );
  return entry.refuse(
    owners.length > 0
      ? `belongs in a command's section: indent it under ${owners.map(([name]) => `"${name}:"`).join(" or ")}`
      : `is neither a section (${SECTIONS.join(", ")}) nor a flag that they share (${SHARED.join(", ")})`,
  );
}

function refuseUnknown(entry: Entry, command: Command): never {
  const letters = (name: string) => name.toLowerCase().replace(/^(--)?no-|[-_ ]/g, "");
  const meant = command.options.find((each) => letters(each.name()) === letters(entry.key));
  return entry.refuse(
    meant && meant.name() !== entry.key
      ? `is no flag: did you mean ${meant.name()}?`
      : "is no flag that a file can give: the command's --help lists them",
  );
}
