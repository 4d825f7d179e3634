import { styleText } from "node:util";
import { safeText } from "./safe-text";

const LEVEL_STYLES = { debug: "dim", info: "green", warn: "yellow", error: "red" } as const;

export interface Entry {
  readonly level: keyof typeof LEVEL_STYLES;
  readonly time: string;
  readonly msg?: string;
  readonly daemon?: string;
  readonly err?: { readonly stack?: string };
  readonly [field: string]: unknown;
}

/** `12:00:00.000 WARN  agent: what happened  name=value`, in local time, and below it an error's stack. */
export function textLine(
  { level, time, msg = "", daemon, err, ...fields }: Entry,
  isColoured: boolean,
): string {
  const paint = (style: (typeof LEVEL_STYLES)[Entry["level"]], text: string) =>
    isColoured ? styleText(style, text, { validateStream: false }) : text;
  const clock = new Date(time).toTimeString().slice(0, 8) + time.slice(-5, -1);
  const head = `${paint("dim", clock)} ${paint(LEVEL_STYLES[level], level.toUpperCase().padEnd(5))}`;
  const pairs = Object.entries(fields).map(
    ([name, value]) => `  ${paint("dim", `${safeText(name)}=`)}${safeText(shown(value))}`,
  );
  // Indented, so that no line of an error's message can pass for an entry.
  const stack = err?.stack?.split("\n").map((line) => `\n    ${safeText(line)}`) ?? [];
  return `${head} ${safeText(daemon ? `${daemon}: ${msg}` : msg)}${pairs.join("")}${stack.join("")}`;
}

function shown(value: unknown): string {
  return typeof value === "string" && /^[^\s"=]+$/.test(value) ? value : JSON.stringify(value);
}
