// Positions and lengths count code points, where JavaScript counts halves of some.
import { type Budget, fail, traversal } from "../budget";
import { define, likeFirst, SCAN, type Traits } from "../overload";
import { contentOf, listOf, STRING } from "../types";
import { List } from "../values";
import { format } from "./string-format";

const SURROGATE = /[\ud800-\udfff]/;

const characters = (text: string): string | string[] => (SURROGATE.test(text) ? Array.from(text) : text);

export const lengthOf = (text: string): number => characters(text).length;

function substring(text: string, start: bigint, end?: bigint): string {
  const all = characters(text);
  for (const index of [start, end ?? start])
    if (index < 0 || index > all.length) fail(`index out of range: ${index}`);
  if (start > (end ?? start)) fail(`invalid substring range. start: ${start}, end: ${end ?? start}`);
  const part = all.slice(Number(start), Number(end ?? all.length));
  return typeof part === "string" ? part : part.join("");
}

const search =
  (method: "indexOf" | "lastIndexOf") =>
  ([text, part, from]: [string, string, bigint?], budget: Budget) => {
    budget.charge((text.length * part.length) / 1000);
    const found = text[method](part, from === undefined ? undefined : substring(text, 0n, from).length);
    return BigInt(found < 0 ? -1 : lengthOf(text.slice(0, found)));
  };

function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator ? text.split(separator) : Array.from(text);
  if (limit < 0 || limit >= parts.length) return parts;
  const kept = Number(limit) - 1;
  return kept < 0 ? [] : [...parts.slice(0, kept), parts.slice(kept).join(separator)];
}

function join(parts: readonly string[], separator: string, budget: Budget): string {
  budget.charge(traversal(parts.reduce((length, part) => length + part.length + separator.length + 1, 0)));
  return parts.join(separator);
}

function replace([text, old, fresh, limit = -1n]: [string, string, string, bigint?], budget: Budget): string {
  const parts = old ? text.split(old) : ["", ...Array.from(text), ""];
  const count = limit < 0 ? parts.length : Number(limit) + 1;
  const rest = parts.slice(count);
  return join(parts.slice(0, count), fresh, budget) + (rest.length > 0 ? old + rest.join(old) : "");
}

const ESCAPES: Record<string, string> = {
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
  "\\": "\\",
  '"': '"',
};

const quote = (text: string) =>
  `"${Array.from(text, (character) => (ESCAPES[character] ? `\\${ESCAPES[character]}` : character)).join("")}"`;

const AFFIX: Traits = { cost: ([, size]) => traversal(size) };
const TWO_SCANS: Traits = { cost: ([size = 0]) => traversal(2 * size), bound: likeFirst };

export const strings = [
  define("string.contains(string): bool", ([text, part]: [string, string]) => text.includes(part), {
    cost: ([text, part]) => traversal(text) * traversal(part),
  }),
  define("string.startsWith(string): bool", ([text, part]: [string, string]) => text.startsWith(part), AFFIX),
  define("string.endsWith(string): bool", ([text, part]: [string, string]) => text.endsWith(part), AFFIX),
  define(
    "string.charAt(int): string",
    ([text, index]: [string, bigint]) => substring(text, index, index < lengthOf(text) ? index + 1n : index),
    { cost: ([size = 0]) => size / 100, estimate: () => 1, bound: (type) => ({ ...type, size: 1 }) },
  ),
  define("string.indexOf(string, int?): int", search("indexOf"), SCAN),
  define("string.lastIndexOf(string, int?): int", search("lastIndexOf"), SCAN),
  define(
    "string.lowerAscii(): string",
    ([text]: [string]) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
    SCAN,
  ),
  define(
    "string.upperAscii(): string",
    ([text]: [string]) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
    SCAN,
  ),
  define("string.trim(): string", ([text]: [string]) => text.trim(), SCAN),
  define(
    "string.substring(int, int?): string",
    (args: [string, bigint, bigint?]) => substring(...args),
    SCAN,
  ),
  define("string.replace(string, string, int?): string", replace, TWO_SCANS),
  define(
    "string.split(string, int?): list<string>",
    (args: [string, string, bigint?]) => List.of(split(...args)),
    {
      ...TWO_SCANS,
      // A limit is seldom large, and its value is not known here.
      bound: (_, [text, , limit]) => listOf(STRING, limit ? 2 : text?.size),
    },
  ),
  define(
    "list<string>.join(string?): string",
    ([list, separator = ""]: [List, string?], budget) =>
      join(
        list.toArray().map((item) => (typeof item === "string" ? item : fail("no such overload"))),
        separator,
        budget,
      ),
    {
      ...SCAN,
      bound: (type, [list]) => ({ ...type, size: (list?.size ?? 0) * (contentOf(list).size ?? 0) }),
    },
  ),
  define("strings:quote(string): string", ([text]: [string]) => quote(text), SCAN),
  define(
    "string.format(list<dyn>): string",
    ([text, list]: [string, List], budget) => format(text, list, budget),
    SCAN,
  ),
];
