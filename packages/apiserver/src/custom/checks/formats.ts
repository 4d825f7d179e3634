// The formats of strings that Kubernetes checks. It ignores any other.
import { isIPv4, isIPv6 } from "node:net";
import { parseDuration } from "../../cel/library/time";
import { parseCidr } from "../../validation/network";

type Format = (text: string) => boolean;

const like =
  (pattern: RegExp): Format =>
  (text) =>
    pattern.test(text);
const hex = (count: number) => `[\\da-f]{${count}}`;
const uuid = (version = hex(1), variant = hex(1)) =>
  like(new RegExp(`^${hex(8)}-?${hex(4)}-?${version}${hex(3)}-?${variant}${hex(3)}-?${hex(12)}$`, "i"));
const withoutLeadingZeros = (address: string) => address.replace(/\b0+(?=\d)/g, "");

/** Whether the digits, each weighted by its place, add up to a multiple of `modulus`. */
function addsUp(digits: string, modulus: number, weigh: (digit: number, index: number) => number): boolean {
  const values = Array.from(digits, (digit, index) => weigh(digit === "X" ? 10 : Number(digit), index));
  return values.reduce((sum, value) => sum + value, 0) % modulus === 0;
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{9}[\dX]$/.test(digits) && addsUp(digits, 11, (digit, index) => digit * (index + 1));
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{13}$/.test(digits) && addsUp(digits, 10, (digit, index) => digit * (index % 2 ? 3 : 1));
}

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  const luhn = (digit: number, index: number) =>
    (digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return /^[1-6]\d{12,15}$/.test(digits) && addsUp(digits, 10, luhn);
}

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).getUTCDate() === Number(text.slice(8));
}

function isHostname(text: string): boolean {
  const labels = text.length <= 255 ? text.split(".") : [""];
  const isLabel = like(/^[\p{L}\p{S}\d](?:[\p{L}\p{S}\d-]{0,61}[\p{L}\p{S}\d])?$/u);
  return labels.every(isLabel) && (labels.length === 1 || /^\p{L}{2,}$/u.test(labels.at(-1) ?? ""));
}

function isEmail(text: string): boolean {
  const address = /^[^<>]*<([^<>]*)>$/.exec(text.trim())?.[1] ?? text.trim();
  const isDotted = (part: string) => part.split(".").every(like(/^[^\s\p{Cc}()<>[\]:;@\\,"]+$/u));
  const at = address.lastIndexOf("@");
  const local = address.slice(0, at);
  return at > 0 && (isDotted(local) || /^"[^"]+"$/.test(local)) && isDotted(address.slice(at + 1));
}

function isRgbColor(text: string): boolean {
  const parts = /^rgb\(([^)]*)\)$/.exec(text)?.[1]?.split(",") ?? [];
  return (
    parts.length === 3 && parts.every((part) => /^(0|[1-9]\d*)$/.test(part.trim()) && Number(part) < 256)
  );
}

const FORMATS = new Map<string, Format>(
  Object.entries({
    bsonobjectid: like(/^[\da-f]{24}$/i),
    byte: (text) => text.length % 4 === 0 && /^[a-z\d+/]+={0,2}$/i.test(text),
    cidr: (text) => parseCidr(withoutLeadingZeros(text)) !== undefined,
    creditcard: isCardNumber,
    date: isDate,
    datetime: (text) =>
      isDate(text.slice(0, 10)) &&
      /^T([01]\d|2[0-3])(:[0-5]\d){2}(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text.slice(10)),
    duration: (text) => parseDuration(text, true) !== undefined,
    email: isEmail,
    hexcolor: like(/^#?([\da-f]{3}){1,2}$/i),
    hostname: isHostname,
    ipv4: (text) => isIPv4(withoutLeadingZeros(text)) || (isIPv6(text) && text.includes(".")),
    ipv6: (text) => isIPv6(text) && !text.includes("%"),
    isbn: (text) => isIsbn10(text) || isIsbn13(text),
    isbn10: isIsbn10,
    isbn13: isIsbn13,
    mac: (text) =>
      [12, 16, 40].includes(text.replace(/[-:.]/g, "").length) &&
      /^([\da-f]{2}([-:])([\da-f]{2}\2)+[\da-f]{2}|([\da-f]{4}\.)+[\da-f]{4})$/i.test(text),
    rgbcolor: isRgbColor,
    ssn: like(/^\d{3}[- ]\d\d[- ]\d{4}$/),
    uri: (text) => /^(\/|[a-z][a-z\d+.-]*:)/i.test(text) && !/\p{Cc}|^[^/]*\/\/[^/?# ]* /u.test(text),
    uuid: uuid(),
    uuid3: uuid("3"),
    uuid4: uuid("4", "[89ab]"),
    uuid5: uuid("5", "[89ab]"),
  } satisfies Record<string, Format>),
);

export function isKnownFormat(format: string): boolean {
  return format === "password" || FORMATS.has(format.replaceAll("-", ""));
}

export function hasFormat(text: string, format: string): boolean {
  return FORMATS.get(format.replaceAll("-", ""))?.(text) ?? true;
}
