import { createHash } from "node:crypto";
import { isJsonObject } from "@reddwarf/core";
import { compare } from "./order";

const HASH_LENGTH = 10;
/** Without vowels, so that no hash spells a word. */
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";

/** The same for the same value, in whatever order its keys came. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_key, part: unknown) =>
    isJsonObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => compare(a, b))) : part,
  );
}

export function hashOf(value: unknown): string {
  const digest = createHash("sha256").update(sortedJson(value)).digest();
  return Array.from(digest.subarray(0, HASH_LENGTH), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

/** `stem-hash`, with as much of the stem as fits. */
export function hashedName(stem: string, hash: string, lengthMax = 253): string {
  return `${stem.slice(0, lengthMax - hash.length - 1).replace(/\.$/, "")}-${hash}`;
}
