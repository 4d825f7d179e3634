// Addresses, ranges and URLs.
import {
  addressValue,
  canonicalIp,
  type Cidr,
  cidrContains,
  familyOf,
  hostBitsOf,
  parseCidr,
} from "../../validation/network";
import { formatIpv4 } from "@reddwarf/core";
import { type Budget, fail } from "../budget";
import { define, SCAN } from "../overload";
import { Atom, BuiltMap, List } from "../values";
import { parsedType } from "./parsed";

type Ip = Atom<string>;
type Range = Atom<Cidr>;

function parseIp(text: string): Ip | undefined {
  if (text.length > 64 || !familyOf(text) || cidrContains("::ffff:0:0/96", text)) return undefined;
  return new Atom("IP", canonicalIp(text), canonicalIp(text));
}

function parseRange(text: string): Range | undefined {
  const cidr = parseCidr(text);
  const ip = cidr && parseIp(cidr.address);
  return ip && new Atom("CIDR", `${ip.value}/${cidr.prefixLength}`, cidr);
}

const toIp = (given: Ip | string) =>
  typeof given === "string" ? (parseIp(given) ?? fail("not a valid IP")) : given;
const toRange = (given: Range | string) =>
  typeof given === "string" ? (parseRange(given) ?? fail("not a valid CIDR")) : given;

function masked([{ value: cidr }]: [Range]): Range {
  const first = (addressValue(cidr.address) >> hostBitsOf(cidr)) << hostBitsOf(cidr);
  const address =
    cidr.family === "IPv4"
      ? formatIpv4(Number(first))
      : first
          .toString(16)
          .padStart(32, "0")
          .replace(/.{4}(?!$)/g, "$&:");
  return toRange(`${address}/${cidr.prefixLength}`);
}

function containsRange([outer, given]: [Range, Range | string]): boolean {
  const inner = toRange(given).value;
  return (
    inner.prefixLength >= outer.value.prefixLength && cidrContains(String(outer.identity), inner.address)
  );
}

const CLASSES = {
  Unspecified: ["0.0.0.0/32", "::/128"],
  Loopback: ["127.0.0.0/8", "::1/128"],
  LinkLocalUnicast: ["169.254.0.0/16", "fe80::/10"],
  LinkLocalMulticast: ["224.0.0.0/24", "ff02::/16", "ff12::/16", "ff32::/16"],
};
const NOT_GLOBAL = [...Object.values(CLASSES).flat(), "224.0.0.0/4", "255.255.255.255/32", "ff00::/8"];
const isIn = (ranges: readonly string[], { value }: Ip) => ranges.some((range) => cidrContains(range, value));

type UrlParts = Partial<Record<"scheme" | "host" | "hostname" | "port" | "path" | "query", string>>;

/** An absolute URL or an absolute path. The URL class would rewrite both, and drop a default port. */
const URL_SYNTAX =
  /^(?:(?<scheme>[a-z][a-z\d+.-]*):(?:\/\/(?:[^/?#\s]*@)?(?<host>(?<hostname>\[[^\]/\s]*\]|[^:@/?#\s[\]]*)(?::(?<port>\d*))?)(?=[/?#]|$)|(?!\/\/)[^/?#]*)|(?=\/))(?<path>\/[^?#]*)?(?:\?(?<query>[^#]*))?(?:#.*)?$/i;
const URL_LENGTH_MAX = 8192;

export function parseUrl(text: string): Atom<UrlParts> | undefined {
  const parts =
    text.length > URL_LENGTH_MAX || /\p{Cc}/u.test(text) ? undefined : URL_SYNTAX.exec(text)?.groups;
  return parts && !/%(?![\da-f]{2})/i.test(parts.path ?? "") ? new Atom("URL", text, parts) : undefined;
}

const URL_PARTS: Record<string, (parts: UrlParts) => string | undefined> = {
  Scheme: ({ scheme }) => scheme?.toLowerCase(),
  Host: ({ host }) => host,
  Hostname: ({ hostname }) => hostname?.replace(/^\[|\]$/g, ""),
  Port: ({ port }) => port,
  EscapedPath: ({ path }) => path?.replace(/[^%[\]]+/g, (run) => encodeURI(Buffer.from(run).toString())),
};

function queryOf([{ value }]: [Atom<UrlParts>], budget: Budget): BuiltMap {
  budget.charge(value.query?.length ?? 0);
  const query = new URLSearchParams(value.query);
  const map = new BuiltMap();
  for (const key of new Set(query.keys())) map.add(key, List.of(query.getAll(key)));
  return map;
}

export const network = [
  parsedType("IP", parseIp),
  define("string(IP): string", ([{ value }]: [Ip]) => value),
  define("ip:isCanonical(string): bool", ([text]: [string]) => toIp(text).value === text, SCAN),
  define("IP.family(): int", ([{ value }]: [Ip]) => (familyOf(value) === "IPv4" ? 4n : 6n)),
  define("IP.isGlobalUnicast(): bool", ([ip]: [Ip]) => !isIn(NOT_GLOBAL, ip)),
  ...Object.entries(CLASSES).map(([name, ranges]) =>
    define(`IP.is${name}(): bool`, ([ip]: [Ip]) => isIn(ranges, ip)),
  ),

  parsedType("CIDR", parseRange),
  define("string(CIDR): string", ([{ identity }]: [Range]) => identity),
  define("CIDR.ip(): IP", ([{ value }]: [Range]) => toIp(value.address)),
  define("CIDR.prefixLength(): int", ([{ value }]: [Range]) => BigInt(value.prefixLength)),
  define("CIDR.masked(): CIDR", masked),
  ...["IP", "string"].map((type) =>
    define(`CIDR.containsIP(${type}): bool`, ([{ identity }, ip]: [Range, Ip | string]) =>
      isIn([String(identity)], toIp(ip)),
    ),
  ),
  ...["CIDR", "string"].map((type) => define(`CIDR.containsCIDR(${type}): bool`, containsRange)),

  parsedType("URL", parseUrl),
  define("URL.getQuery(): map<string,list<string>>", queryOf),
  ...Object.entries(URL_PARTS).map(([name, read]) =>
    define(`URL.get${name}(): string`, ([{ value }]: [Atom<UrlParts>]) => read(value) ?? ""),
  ),
];
