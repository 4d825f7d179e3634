import type { Json } from "@reddwarf/core";
import { type Path, printPath } from "../schema/path";
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
} from "./json-characters";
import { type Decoded, DecodeError, DUPLICATES_MAX, NESTING_MAX, tooDeep } from "./syntax";

export function readJson(utf8: Buffer, findDuplicates: boolean): Decoded {
  const text = utf8.toString();
  const keysWritten = countWrittenKeys(text);
  const value = parse(text);
  // JSON.parse is silent about a repeated key, but leaves one key fewer. Only then is it worth a search.
  const hasDuplicates = findDuplicates && countKeys(value) < keysWritten;
  return { value, duplicateFields: hasDuplicates ? duplicatesIn(text) : [] };
}

function parse(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    throw error instanceof SyntaxError ? new DecodeError(error.message) : error;
  }
}

/** Also refuses deep nesting, before anything is built from it. */
function countWrittenKeys(text: string): number {
  let keys = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) keys++;
    else if (code === CLOSE_OBJECT || code === CLOSE_LIST) depth--;
    else if ((code === OPEN_OBJECT || code === OPEN_LIST) && ++depth > NESTING_MAX) throw tooDeep();
  }
  return keys;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at > 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function countKeys(value: Json | undefined): number {
  if (typeof value !== "object" || value === null) return 0;
  let keys = 0;
  if (Array.isArray(value)) for (const item of value) keys += countKeys(item);
  else for (const key in value) keys += 1 + countKeys(value[key]);
  return keys;
}

/** `text` must be valid JSON. */
function duplicatesIn(text: string): string[] {
  const duplicates = new Set<string>();
  const path: Path = [];
  const keysSeen: Map<string, number>[] = [];
  let [stringStart, stringEnd] = [0, 0];
  for (let at = 0, found = 0; at < text.length && found < DUPLICATES_MAX; at++) {
    const code = text.charCodeAt(at);
    const last = path.length - 1;
    const step = path[last];
    if (code === QUOTE) [stringStart, stringEnd] = [at, (at = closingQuote(text, at)) + 1];
    else if (code === COMMA && typeof step === "number") path[last] = step + 1;
    else if (code === OPEN_LIST) path.push(0);
    else if (code === CLOSE_OBJECT || code === CLOSE_LIST) path.pop();
    else if (code === OPEN_OBJECT) keysSeen[path.push("") - 1] = new Map();
    else if (code === COLON) {
      const key = (path[last] = JSON.parse(text.slice(stringStart, stringEnd)) as string);
      const times = (keysSeen[last]?.get(key) ?? 0) + 1;
      keysSeen[last]?.set(key, times);
      if (times !== 2) continue;
      duplicates.add(printPath(path));
      found++;
    }
  }
  return [...duplicates];
}
