import { randomInt } from "node:crypto";

/** No vowels and no digits that look like them, so that no word comes out. */
const SUFFIX_ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH = 5;
const PREFIX_LENGTH_MAX = 63 - SUFFIX_LENGTH;

export function withSuffix(prefix: string): string {
  let name = prefix.slice(0, PREFIX_LENGTH_MAX);
  for (let count = 0; count < SUFFIX_LENGTH; count++)
    name += SUFFIX_ALPHABET.charAt(randomInt(SUFFIX_ALPHABET.length));
  return name;
}
