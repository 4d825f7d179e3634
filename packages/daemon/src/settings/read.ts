import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import yaml, { type Pair, type ParsedNode } from "yaml";
import { causeOf } from "../files";
import { UserError } from "../user-error";

export interface Entry {
  readonly key: string;
  /** As a flag would have it: a list is joined with commas, and a map is `key=value,...`. */
  text(): string;
  entries(): Entry[];
  /** The error names the file, the line and the key, and never the value, which may hold a password. */
  refuse(problem: string): never;
}

const BYTES_MAX = 2 ** 20;

export async function readSettings(path: string): Promise<Entry[]> {
  const source = await text(createReadStream(path, { end: BYTES_MAX })).catch((error: unknown) => {
    throw new UserError(`cannot read the settings in ${path}: ${causeOf(error)}`);
  });
  if (Buffer.byteLength(source) > BYTES_MAX) throw new UserError(`${path} is larger than 1 MiB`);
  if (source.includes("\0")) throw new UserError(`${path} is not UTF-8 text: save it as that`);

  // The parser doesn't end a line at a carriage return alone, so a comment would swallow the rest.
  const lines = source.replace(/\r(?!\n)/g, "\n");
  const lineCounter = new yaml.LineCounter();
  // In this schema every value is text, so `0.10` and `no` reach their flags as they were written.
  const document = yaml.parseDocument(lines, { schema: "failsafe", prettyErrors: false, lineCounter });
  const refuseAt = (offset: number, problem: string): never => {
    throw new UserError(`${path}, line ${lineCounter.linePos(offset).line}: ${problem}`);
  };
  const [error] = document.errors;
  if (error)
    refuseAt(error.pos[0], error.code === "MULTIPLE_DOCS" ? "a second document begins" : error.message);

  const follow = (node: unknown) => (yaml.isAlias(node) ? node.resolve(document) : node);
  const scalar = (node: unknown) => {
    const followed = follow(node);
    return yaml.isScalar(followed) && typeof followed.value === "string" ? followed.value : undefined;
  };
  const pairsOf = (node: unknown) => {
    if (yaml.isMap(node)) return node.items as Pair<ParsedNode>[];
    return node === null || scalar(node) === "" ? [] : undefined;
  };
  const words = (node: unknown) => {
    if (yaml.isSeq(node)) return node.items.map(scalar);
    if (!yaml.isMap(node)) return [scalar(node)];
    return node.items.map(({ key, value }) => scalar(value)?.replace(/^/, () => `${String(key)}=`));
  };
  const entryOf = (pair: Pair<ParsedNode>, prefix = ""): Entry => {
    const key = String(pair.key);
    const value = follow(pair.value);
    const refuse = (problem: string) => refuseAt(pair.key.range[0], `${prefix}${key} ${problem}`);
    return {
      key,
      refuse,
      text: () =>
        words(value)
          .map((word) => word ?? refuse("must be a value, or a plain list or map of values"))
          .join(",") || refuse("has no value"),
      entries: () =>
        (pairsOf(value) ?? refuse("must hold flags, each as name: value")).map((each) =>
          entryOf(each, `${key}.`),
        ),
    };
  };
  const { contents } = document;
  const pairs = pairsOf(contents) ?? refuseAt(contents?.range[0] ?? 0, "settings are written as name: value");
  return pairs.map((pair) => entryOf(pair));
}
