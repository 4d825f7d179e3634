import { type Budget, fail, traversal } from "../budget";
import { Atom, type Counted, List, Mapping, numberOf, typeNameOf, type Value } from "../values";
import { formatDuration, formatTimestamp } from "./time";

const CLAUSE = /%(?:\.(\d{1,2}))?(.?)/gs;
const RADIXES: Record<string, number> = { d: 10, x: 16, X: 16, o: 8, b: 2 };

/** `"%s has %d".format([name, count])` */
export function format(template: string, values: List, budget: Budget): string {
  let next = 0;
  return template.replace(CLAUSE, (_, precision: string | undefined, verb: string) => {
    if (verb === "%") return "%";
    if (next >= values.size) fail(`index ${next} out of range`);
    const value = values.at(next++);
    const text =
      verb === "s" ? show(value, false, budget) : formatNumber(value, verb, Number(precision ?? 6));
    budget.charge(traversal(text.length));
    return verb === "X" ? text.toUpperCase() : text;
  });
}

function formatNumber(value: Value, verb: string, precision: number): string {
  const number = verb === "b" && typeof value === "boolean" ? BigInt(value) : numberOf(value);
  const radix = RADIXES[verb];
  if (radix && typeof number === "bigint") return number.toString(radix);
  if (radix === 16 && (typeof value === "string" || value instanceof Uint8Array))
    return Buffer.from(value).toString("hex");
  if (verb === "f" && typeof value === "number") return value.toFixed(precision);
  if (verb === "e" && typeof value === "number") return padExponent(value.toExponential(precision));
  return fail(`the clause %${verb} can't format a value of type ${typeNameOf(value)}`);
}

export const padExponent = (text: string): string => text.replace(/(?<=e[+-])\d$/, "0$&");

/** Within a list or a map, values are written as literals. */
function show(value: Value, isNested: boolean, budget: Budget): string {
  budget.charge(typeof value === "string" || value instanceof Uint8Array ? traversal(value.length + 1) : 1);
  const literal = (text: string, before = "", after = "") =>
    isNested ? before + JSON.stringify(text) + after : text;
  const inner = (item: Value | undefined) => show(item ?? null, true, budget);
  if (value instanceof List) return `[${value.toArray().map(inner).join(", ")}]`;
  if (value instanceof Mapping)
    return `{${value
      .keys()
      .map((key) => `${inner(key)}:${inner(value.get(key))}`)
      .sort()
      .join(", ")}}`;
  if (value instanceof Uint8Array) return literal(Buffer.from(value).toString(), "b");
  if (typeof value === "string") return literal(value);
  if (typeof value === "number" && isNested) return value.toFixed(6);
  if (typeof value !== "object" || !value) return String(value);
  if (!(value instanceof Atom)) return fail(`the clause %s can't format a value of type ${value.typeName}`);
  switch (value.typeName) {
    case "timestamp":
      return literal(formatTimestamp(value as Counted), "timestamp(", ")");
    case "duration":
      return literal(formatDuration(value as Counted), "duration(", ")");
    case "uint":
    case "type":
      return String(value.identity);
    default:
      return fail(`the clause %s can't format a value of type ${value.typeName}`);
  }
}
