import pino, { type Logger } from "pino";
import { describeError, redactField } from "./redact";
import { safeText } from "./safe-text";
import { type Entry, textLine } from "./text-line";

export const LOG_FORMATS = ["auto", "text", "json"] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

type Output = Pick<NodeJS.WriteStream, "write" | "isTTY" | "hasColors">;

/** Writes text to a terminal, and JSON lines to anything else. Every line is redacted on its way out. */
export function createLogger(
  level: string,
  format: LogFormat = "auto",
  output: Output = process.stderr,
): Logger {
  const isText = format === "text" || (format === "auto" && output.isTTY);
  const isColoured = output.isTTY && output.hasColors() && !process.env.NO_COLOR;
  const write = (json: string) => {
    const entry = JSON.parse(json, redactField) as Entry;
    output.write(`${isText ? textLine(entry, isColoured) : safeText(JSON.stringify(entry))}\n`);
  };
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: serializeError, error: (error) => String(error) },
    },
    { write },
  );
}

function serializeError(error: unknown): object {
  const { name: type, message } = error instanceof Error ? error : new Error(String(error));
  return { type, message, stack: describeError(error) };
}
