import type { Readable } from "node:stream";
import { isJsonObject } from "@reddwarf/core";
import type { TerminalSize } from "../runtimes/runtime";

const MESSAGE_LENGTH_MAX = 256;
const CELLS_MAX = 65_535;

/** Sizes come as `{"Width":80,"Height":24}`, with or without anything between them. What is no size is skipped. */
export function onTerminalSize(stream: Readable, listener: (size: TerminalSize) => void): void {
  let rest = "";
  stream.on("data", (chunk: Buffer) => {
    const text = rest + chunk.toString("latin1");
    const end = text.lastIndexOf("}") + 1;
    rest = text.slice(end).slice(-MESSAGE_LENGTH_MAX);
    // Of several that came together, only the last matters.
    const size = parseSize(text.slice(text.lastIndexOf("{", end - 1), end));
    if (size) listener(size);
  });
}

function parseSize(message: string): TerminalSize | undefined {
  try {
    // Go's clients send capitals, and others don't.
    const size: unknown = JSON.parse(message.toLowerCase());
    if (isJsonObject(size) && isCellCount(size.width) && isCellCount(size.height))
      return { columns: size.width, rows: size.height };
  } catch {
    // Skipped like any other message that is no size.
  }
  return undefined;
}

function isCellCount(value: unknown): value is number {
  return typeof value === "number" && Number.isInteger(value) && value > 0 && value <= CELLS_MAX;
}
