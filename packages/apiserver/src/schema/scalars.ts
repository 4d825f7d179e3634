import { isJsonObject, type Json, microTimestamp, Quantity, QuantityError, timestamp } from "@reddwarf/core";
import type { ScalarType } from "./table";

/** A value that its field's type can't hold. */
export class TypeMismatch extends Error {
  constructor(expected: string, value: Json) {
    const found = Array.isArray(value)
      ? "a list"
      : isJsonObject(value)
        ? "an object"
        : JSON.stringify(value).slice(0, 80);
    super(`expected ${expected}, but found ${found}`);
  }
}

export interface Scalar {
  /** Returns the canonical form, or throws a TypeMismatch. */
  readonly read: (value: Json) => Json;
  /** What an unset field of this type holds. */
  readonly zero: Json;
  /** Go writes these even when they are zero, as it does any struct. */
  readonly isStruct?: boolean;
}

function scalar(
  expected: string,
  zero: Json,
  read: (value: Json) => Json | undefined,
  isStruct = false,
): Scalar {
  return {
    zero,
    isStruct,
    read(value) {
      const canonical = read(value);
      if (canonical === undefined) throw new TypeMismatch(expected, value);
      return canonical;
    },
  };
}

const when = (accepts: (value: Json) => boolean) => (value: Json) => (accepts(value) ? value : undefined);
const isString = (value: Json) => typeof value === "string";
const isInt32 = (value: Json) => typeof value === "number" && (value | 0) === value;
const isInt64 = (value: Json) => Number.isInteger(value) && Math.abs(value as number) <= 2 ** 63;

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.(\d+))?(?:Z|[+-]\d\d:\d\d)$/;

/** Nearly every time is in the stored form already, which is quicker to see than to parse and print it. */
const PLAIN_TIME =
  /^2\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30))T([01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;
const isPlainTime = (value: Json) => isString(value) && PLAIN_TIME.test(value);

function readTime(value: Json, print: (epochMs: number, fraction: string) => string): string | undefined {
  const match = isString(value) && RFC_3339.exec(value);
  const epochMs = match && isInCalendar(value) ? Date.parse(value) : NaN;
  return match && !Number.isNaN(epochMs) ? print(epochMs, match[1] ?? "") : undefined;
}

/** Date.parse takes the 30th of February, and 24:00, as the day after. */
function isInCalendar(time: string): boolean {
  return new Date(`${time.slice(0, 19)}Z`).getUTCDate() === Number(time.slice(8, 10));
}

// A Date holds milliseconds only.
const printMicros = (epochMs: number, fraction: string) =>
  `${microTimestamp(epochMs).slice(0, -7)}${fraction.padEnd(6, "0").slice(0, 6)}Z`;

function readQuantity(value: Json): string | undefined {
  try {
    return isString(value) || typeof value === "number" ? Quantity.parse(value).toString() : undefined;
  } catch (error) {
    if (error instanceof QuantityError) return undefined;
    throw error;
  }
}

function readBase64(value: Json): string | undefined {
  const text = isString(value) ? value.replace(/[\r\n]/g, "") : "?";
  return text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text) ? text : undefined;
}

export const SCALARS: Readonly<Record<ScalarType, Scalar>> = {
  // JSON can spell half of a surrogate pair, which is no character.
  string: scalar("a string", "", (value) => (isString(value) ? value.toWellFormed() : undefined)),
  bytes: scalar("base64 text", "", readBase64),
  boolean: scalar(
    "true or false",
    false,
    when((value) => typeof value === "boolean"),
  ),
  int32: scalar("a 32-bit integer", 0, when(isInt32)),
  int64: scalar("a 64-bit integer", 0, when(isInt64)),
  double: scalar("a number", 0, when(Number.isFinite)),
  JSON: scalar("any value", null, (value) => value, true),
  Quantity: scalar("a quantity, such as 250m, 1.5, 64Mi or 2G", "0", readQuantity, true),
  IntOrString: scalar(
    "an integer or a string",
    0,
    when((value) => isString(value) || isInt32(value)),
    true,
  ),
  Time: scalar(
    "an RFC 3339 time",
    null,
    (value) => (isPlainTime(value) ? value : readTime(value, timestamp)),
    true,
  ),
  MicroTime: scalar("an RFC 3339 time", null, (value) => readTime(value, printMicros), true),
  ExtraValue: scalar(
    "a list of strings",
    null,
    when((value) => Array.isArray(value) && value.every(isString)),
  ),
  RawExtension: scalar("any value", null, (value) => value, true),
  FieldsV1: scalar("an object", null, when(isJsonObject), true),
};
