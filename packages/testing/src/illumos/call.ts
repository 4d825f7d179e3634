/** Ends a command with a message on stderr. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly code = 1,
  ) {
    super(message);
  }
}

/** illumos may well accept this, but the simulator can't say how it would answer. */
export class NotSimulated extends Failure {
  constructor(what: string) {
    super(`simulator: ${what} is not simulated`, 70);
  }
}

/** What a command's code sees of the process that called it. */
export interface Call {
  readonly args: readonly string[];
  readonly hasTerminal: boolean;
  print(...lines: string[]): void;
  warn(...lines: string[]): void;
  /** A file's text, or with `-` the standard input. */
  read(file: string): Promise<string | undefined>;
  /** Has the caller run a command: through pipes, through pipes without input, or on its own terminal. */
  run(command: readonly string[], how: "pipes" | "no-input" | "terminal"): Promise<number>;
  /** Marks where a call that only half finishes ends. */
  midway(): void;
}

export interface Options {
  readonly operands: readonly string[];
  has(letter: string): boolean;
  get(letter: string): string | undefined;
  all(letter: string): string[];
}

/** illumos' getopt, which stops at the first operand. A letter outside `letters` is not simulated. */
export function getopt(args: readonly string[], letters: string, operandsMax = Infinity): Options {
  const found: [string, string][] = [];
  const operands = [...args];
  while (/^-./.test(operands[0] ?? "")) {
    let cluster = (operands.shift() ?? "").slice(1);
    if (cluster === "-") break;
    while (cluster) {
      const letter = cluster.charAt(0);
      cluster = cluster.slice(1);
      if (letter === ":" || !letters.includes(letter)) throw new NotSimulated(`the option -${letter}`);
      const takesValue = letters.includes(`${letter}:`);
      const value = takesValue ? cluster || operands.shift() : "";
      if (value === undefined) throw new Failure(`option requires an argument -- ${letter}`, 2);
      found.push([letter, value]);
      if (takesValue) break;
    }
  }
  if (operands.length > operandsMax)
    throw new Failure(`usage: unexpected ${String(operands[operandsMax])}`, 2);
  const all = (letter: string) => found.filter(([other]) => other === letter).map(([, value]) => value);
  return { operands, all, has: (letter) => all(letter).length > 0, get: (letter) => all(letter).at(-1) };
}

export function simulated<T>(table: Readonly<Record<string, T>>, key: string | undefined, what: string): T {
  if (key === undefined || !Object.hasOwn(table, key)) throw new NotSimulated(`${what} ${key ?? "(none)"}`);
  return table[key] as T;
}

/** `name=value`, where the value may hold `=` too. */
export function assignment(text: string): [string, string] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new Failure(`missing '=' in '${text}'`, 2);
  return [name, value];
}

/** A number with an optional K, M, G or T. */
export function parseSize(text: string): number | undefined {
  const [, number, unit = ""] = /^(\d+(?:\.\d+)?)([KMGT]?)$/i.exec(text) ?? [];
  if (number === undefined) return undefined;
  return Math.floor(Number(number) * 1024 ** ["", "K", "M", "G", "T"].indexOf(unit.toUpperCase()));
}
