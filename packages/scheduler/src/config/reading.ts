// What the parts of a configuration are read with. A path is written as in `profiles[0].plugins`.
import { z } from "@reddwarf/client/kinds";
import { isJsonObject, parseDurationMs, type SyntaxCheck } from "@reddwarf/core";

export type Warn = (path: string, why: string) => void;

export class Mistake extends Error {
  constructor(path: string, cause: string) {
    super(path ? `${path}: ${cause}` : cause);
  }
}

/** A field that the schema lacks is a mistake too, at any depth. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, path = ""): z.output<Schema> {
  const result = schema.safeParse(input, { error: describe });
  const [issue] = result.error?.issues ?? [];
  if (issue) throw new Mistake(issue.path.reduce(below, path), issue.message);
  refuseDropped(input, result.data, path);
  return result.data as z.output<Schema>;
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  if (issue.code !== "invalid_value") return undefined;
  return `must be ${issue.values.join(" or ")}, but is ${JSON.stringify(issue.input)}`;
}

function below(path: string, key: PropertyKey): string {
  return typeof key === "number" ? `${path}[${key}]` : [path, String(key)].filter(Boolean).join(".");
}

function refuseDropped(input: unknown, output: unknown, path: string): void {
  if (Array.isArray(input) && Array.isArray(output))
    input.forEach((item, index) => refuseDropped(item, output[index], below(path, index)));
  if (!isJsonObject(input) || !isJsonObject(output)) return;
  for (const [key, value] of Object.entries(input)) {
    if (!Object.hasOwn(output, key)) throw new Mistake(below(path, key), "is not a known field");
    refuseDropped(value, output[key], below(path, key));
  }
}

export function refuseRepeats(names: readonly string[], path: string): void {
  const index = names.findIndex((name, at) => names.indexOf(name) < at);
  if (index >= 0) throw new Mistake(below(path, index), `repeats ${JSON.stringify(names[index])}`);
}

/** Warns of those of the fields that are set. */
export function warnOfSet<T extends object>(
  section: T,
  path: string,
  reasons: Partial<Record<keyof T & string, string>>,
  warn: Warn,
): void {
  for (const [field, why] of Object.entries(reasons)) {
    if (section[field as keyof T]) warn(below(path, field), `is ignored: ${String(why)}`);
  }
}

export function checked(check: SyntaxCheck) {
  return z.string().superRefine((text, context) => {
    const message = check(text);
    if (message) context.addIssue({ code: "custom", message });
  });
}

const DURATION_MS_MAX = 24 * 3_600_000;
const DURATION = "must be a duration of at most 24h, such as 500ms, 10s or 1m30s";

/** In milliseconds. Zero stands for unset, as it does in Kubernetes. */
export const duration = z
  .string(DURATION)
  .transform((text) => (text === "0" ? 0 : (parseDurationMs(text) ?? Infinity)))
  .refine((ms) => ms <= DURATION_MS_MAX, DURATION)
  .transform((ms) => Math.ceil(ms) || undefined)
  .optional();

/** Empty stands for unset. */
export const text = z
  .string()
  .transform((value) => value || undefined)
  .optional();
