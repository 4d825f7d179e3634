import { isUtf8 } from "node:buffer";
import { fail } from "../budget";
import { define, SCAN, type Traits } from "../overload";
import {
  type Counted,
  int,
  type List,
  type Mapping,
  typeNameOf,
  typeValue,
  uint,
  type Value,
} from "../values";
import { padExponent } from "./string-format";
import { lengthOf } from "./strings";

/** Reading a string takes time, though Kubernetes' estimate leaves that out. */
const READS_TEXT: Traits = { cost: ([size = 0]) => size / 100, estimate: () => 1 };
const SHORT: Traits = { bound: (type) => ({ ...type, size: 24 }) };

const refuse = (type: string) => fail(`type conversion error from 'string' to '${type}'`);
const truncate = (value: number) =>
  Number.isFinite(value) ? BigInt(Math.trunc(value)) : fail("integer overflow");

function parseDouble(text: string): number {
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return NaN;
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : refuse("double");
}

function parseBool(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : refuse("bool");
}

/** With an exponent of at least two digits, from a million up and below a ten thousandth. */
function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  const size = Math.abs(value);
  return size === 0 || (size >= 1e-4 && size < 1e6) ? String(value) : padExponent(value.toExponential());
}

const SIZES: [string, (args: never) => bigint, Traits?][] = [
  [
    "string",
    ([text]: [string]) => BigInt(lengthOf(text)),
    { ...READS_TEXT, cost: ([size = 0]) => size / 1000 },
  ],
  ["bytes", ([bytes]: [Uint8Array]) => BigInt(bytes.length)],
  ["list<T>", ([list]: [List]) => BigInt(list.size)],
  ["map<K,V>", ([map]: [Mapping]) => BigInt(map.keys().length)],
];

export const conversions = [
  ...["bool", "int", "uint", "double", "string", "bytes", "timestamp", "duration"].map((type) =>
    define(`${type}(${type}): ${type}`, ([value]: [Value]) => value, { bound: SCAN.bound }),
  ),
  define("dyn(T): dyn", ([value]: [Value]) => value, { bound: SCAN.bound }),
  define("type(T): type", ([value]: [Value]) => typeValue(typeNameOf(value))),
  define("bool(string): bool", ([text]: [string]) => parseBool(text)),
  define("int(uint): int", ([{ value }]: [Counted]) => int(value)),
  define("int(double): int", ([value]: [number]) => int(truncate(value))),
  define("int(string): int", ([text]: [string]) =>
    /^[+-]?\d{1,64}$/.test(text) ? int(BigInt(text)) : refuse("int"),
  ),
  define("uint(int): uint", ([value]: [bigint]) => uint(value)),
  define("uint(double): uint", ([value]: [number]) => uint(truncate(value))),
  define("uint(string): uint", ([text]: [string]) =>
    /^\d{1,64}$/.test(text) ? uint(BigInt(text)) : refuse("uint"),
  ),
  define("double(int): double", ([value]: [bigint]) => Number(value)),
  define("double(uint): double", ([{ value }]: [Counted]) => Number(value)),
  define("double(string): double", ([text]: [string]) => parseDouble(text), READS_TEXT),
  define("string(bool): string", ([value]: [boolean]) => String(value), SHORT),
  define("string(int): string", ([value]: [bigint]) => String(value), SHORT),
  define("string(uint): string", ([{ value }]: [Counted]) => String(value), SHORT),
  define("string(double): string", ([value]: [number]) => formatDouble(value), SHORT),
  define(
    "string(bytes): string",
    ([bytes]: [Uint8Array]) =>
      isUtf8(bytes) ? Buffer.from(bytes).toString() : fail("invalid UTF-8 in bytes"),
    SCAN,
  ),
  define("bytes(string): bytes", ([text]: [string]) => Buffer.from(text), SCAN),
  ...SIZES.flatMap(([type, run, traits]) => [
    define(`size(${type}): int`, run, traits),
    define(`${type}.size(): int`, run, traits),
  ]),
];
