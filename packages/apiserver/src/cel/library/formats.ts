// `format.dns1123Label().validate(name)` gives no value, or the list of what is wrong.
import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkLabelValue,
  checkQualifiedName,
  type SyntaxCheck,
} from "@reddwarf/core";
import { traversal } from "../budget";
import { define } from "../overload";
import { Atom, List, Optional } from "../values";
import { parseUrl } from "./network";
import { parseTimestamp } from "./time";

const must =
  (what: string, holds: (text: string) => unknown): SyntaxCheck =>
  (text) =>
    holds(text) ? undefined : `must be ${what}`;
const prefixOf =
  (check: SyntaxCheck): SyntaxCheck =>
  (text) =>
    check(text.replace(/(?<=.)-$/, "a"));
const checkDns1035Label: SyntaxCheck = (text) =>
  checkDnsLabel(text) ?? (/^\d/.test(text) ? "must start with a letter" : undefined);

const CHECKS: Record<string, SyntaxCheck> = {
  dns1123Label: checkDnsLabel,
  dns1123Subdomain: checkDnsSubdomain,
  dns1035Label: checkDns1035Label,
  dns1123LabelPrefix: prefixOf(checkDnsLabel),
  dns1123SubdomainPrefix: prefixOf(checkDnsSubdomain),
  dns1035LabelPrefix: prefixOf(checkDns1035Label),
  qualifiedName: checkQualifiedName,
  labelValue: checkLabelValue,
  uri: must("a URI", parseUrl),
  uuid: must("a UUID", (text) => /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text)),
  byte: must("base64", (text) => text.length % 4 === 0 && /^[a-z\d+/]+={0,2}$/i.test(text)),
  date: must("a date", (text) => parseTimestamp(`${text}T00:00:00Z`)),
  datetime: must("a date and time", (text) => parseTimestamp(text.toUpperCase())),
};

const FORMATS = new Map(
  Object.entries(CHECKS).map(([name, check]) => [name, new Atom("Format", name, check)]),
);

function validate([{ value: check }, text]: [Atom<SyntaxCheck>, string]): Optional {
  const problem = check(text);
  return problem ? new Optional(List.of([problem])) : Optional.NONE;
}

export const formats = [
  ...[...FORMATS].map(([name, format]) => define(`format:${name}(): Format`, () => format)),
  define("format:named(string): optional<Format>", ([name]: [string]) => new Optional(FORMATS.get(name))),
  define("Format.validate(string): optional<list<string>>", validate, {
    cost: ([, size]) => traversal(size),
  }),
];
