import { createHash } from "node:crypto";
import { isJsonObject, jsonEqual, type PodTemplateSpec } from "@reddwarf/core";
import { compare } from "../shared/order";

export const HASH_LABEL = "pod-template-hash";
export const HASH_LENGTH = 10;
/** Without vowels, so that no hash spells a word. */
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";

/** The same for the same template, in whatever order its keys came. */
export function templateHash(template: PodTemplateSpec, collisionCount = 0): string {
  const sortKeys = (_key: string, value: unknown) =>
    isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => compare(a, b))) : value;
  const digest = createHash("sha256")
    .update(JSON.stringify([withHash(template, undefined), collisionCount], sortKeys))
    .digest();
  return Array.from(digest.subarray(0, HASH_LENGTH), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

export function isSameTemplate(left: PodTemplateSpec, right: PodTemplateSpec): boolean {
  return jsonEqual(withHash(left, undefined), withHash(right, undefined));
}

export function withHash(template: PodTemplateSpec, hash: string | undefined): PodTemplateSpec {
  const { [HASH_LABEL]: _earlier, ...others } = template.metadata?.labels ?? {};
  const labels = hash ? { ...others, [HASH_LABEL]: hash } : others;
  return { ...template, metadata: { ...template.metadata, labels } };
}
