// The syntax of addresses, ranges and ports.
import { isIPv4, isIPv6 } from "node:net";
import type { SyntaxCheck } from "@reddwarf/core";
import type { Field } from "./field";

export type IpFamily = "IPv4" | "IPv6";

export const PROTOCOLS = ["SCTP", "TCP", "UDP"];

export function familyOf(address: string): IpFamily | undefined {
  if (isIPv4(address)) return "IPv4";
  return isIPv6(address) && !address.includes("%") ? "IPv6" : undefined;
}

export interface Cidr {
  readonly family: IpFamily;
  readonly address: string;
  readonly prefixLength: number;
}

export function parseCidr(text: string): Cidr | undefined {
  const [, address = "", length] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const family = familyOf(address);
  const prefixLength = Number(length);
  return family && prefixLength <= (family === "IPv4" ? 32 : 128)
    ? { family, address, prefixLength }
    : undefined;
}

export const checkIp: SyntaxCheck = (text) =>
  familyOf(text) ? undefined : "must be a valid IP address, such as 10.1.2.3 or 2001:db8::1";

export const checkCanonicalIp: SyntaxCheck = (text) =>
  checkIp(text) ?? (canonicalIp(text) === text ? undefined : `must be written as ${canonicalIp(text)}`);

export const checkCidr: SyntaxCheck = (text) =>
  parseCidr(text) ? undefined : "must be a valid CIDR range, such as 10.1.2.0/24 or 2001:db8::/64";

/** An address that traffic can be sent to from any node. */
export const checkRoutableIp: SyntaxCheck = (text) => {
  const problem = checkIp(text);
  if (problem) return problem;
  const special = SPECIAL_RANGES.find(([, ranges]) => ranges.some((range) => cidrContains(range, text)));
  return special && `may not be ${special[0]}`;
};

/** Each in IPv4, in IPv4 mapped into IPv6, and in IPv6. */
const SPECIAL_RANGES = [
  ["unspecified", ["0.0.0.0/32", "::ffff:0.0.0.0/128", "::/128"]],
  ["in the loopback range", ["127.0.0.0/8", "::ffff:127.0.0.0/104", "::1/128"]],
  ["in the link-local range", ["169.254.0.0/16", "::ffff:169.254.0.0/112", "fe80::/10"]],
  ["in the link-local multicast range", ["224.0.0.0/24", "::ffff:224.0.0.0/120", "ff02::/16"]],
] as const;

/** The number that a valid address stands for. */
export function addressValue(address: string): bigint {
  const join = (parts: readonly string[], bits: bigint, prefix = "") =>
    parts.reduce((value, part) => (value << bits) | BigInt(prefix + (part || "0")), 0n);
  if (!address.includes(":")) return join(address.split("."), 8n);
  const [head = [], tail = []] = canonicalIp(address)
    .split("::")
    .map((half) => half.split(":"));
  return join([...head, ...Array<string>(8 - head.length - tail.length).fill(""), ...tail], 16n, "0x");
}

/** The one way of writing a valid address that RFC 5952 recommends. */
export function canonicalIp(address: string): string {
  return address.includes(":") ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address;
}

export function hostBitsOf({ family, prefixLength }: Cidr): bigint {
  return BigInt((family === "IPv4" ? 32 : 128) - prefixLength);
}

export function cidrContains(range: string, address: string): boolean {
  const cidr = parseCidr(range);
  if (!cidr || cidr.family !== familyOf(address)) return false;
  return (addressValue(cidr.address) ^ addressValue(address)) >> hostBitsOf(cidr) === 0n;
}

export function validatePortNumber(port: number, field: Field): void {
  if (port < 1 || port > 65_535) field.invalid(port, "must be between 1 and 65535, inclusive");
}

export const checkPortName: SyntaxCheck = (name) =>
  name.length <= 15 && /^[a-z0-9]+(-[a-z0-9]+)*$/.test(name) && /[a-z]/.test(name)
    ? undefined
    : "must be up to 15 lower-case letters, digits and single inner dashes, with at least one letter";

export function validatePortNumberOrName(port: number | string, field: Field): void {
  if (typeof port === "number") validatePortNumber(port, field);
  else field.check(port, checkPortName);
}
