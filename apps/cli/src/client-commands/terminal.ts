import { styleText } from "node:util";
import { safeText, unicodeEscape } from "@reddwarf/daemon";

export { safeText, unicodeEscape };

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
/** Text in a style, or without one. */
export type Span = string | { readonly text: string; readonly style: Style };
/** What is printed goes through spans, so that no caller has to remember to make it safe. */
export type Line = Span | readonly Span[];

export const styled = (style: Style, text: string): Span => ({ text, style });
export const textOf = (span: Span): string => safeText(typeof span === "string" ? span : span.text);

export function render(lines: readonly Line[], isColoured: boolean): string {
  const paint = (span: Span) =>
    isColoured && typeof span !== "string"
      ? styleText(span.style, textOf(span), { validateStream: false })
      : textOf(span);
  return lines.map((line) => `${[line].flat().map(paint).join("").trimEnd()}\n`).join("");
}

/** In colour on a terminal, unless NO_COLOR is set. */
export function print(lines: readonly Line[], output: NodeJS.WriteStream = process.stdout): void {
  write(render(lines, output.isTTY && output.hasColors() && !process.env.NO_COLOR), output);
}

/** A reader that has seen enough, such as `head`, is no failure. */
export function write(text: string, output: NodeJS.WriteStream = process.stdout): void {
  if (!output.listeners("error").includes(ignoreClosedPipe)) output.on("error", ignoreClosedPipe);
  output.write(text);
}

function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE" && error.code !== "ERR_STREAM_DESTROYED") throw error;
}
