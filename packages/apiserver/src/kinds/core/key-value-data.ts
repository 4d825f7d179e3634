// What ConfigMaps and Secrets have in common.
import { jsonEqual, type SyntaxCheck } from "@reddwarf/core";
import type { Field } from "../../validation/field";

export const DATA_BYTES_MAX = 2 ** 20;

/** A key becomes the name of a file, beside the `..data` link that a volume keeps. */
export const checkDataKey: SyntaxCheck = (key) => {
  if (key.length > 253) return "must be no more than 253 characters";
  if (!/^[-._a-zA-Z0-9]+$/.test(key)) return "must consist of letters, digits, '-', '_' and '.'";
  return key === "." || key.startsWith("..") ? "must not be '.' or start with '..'" : undefined;
};

export function validateKeys(data: Record<string, string> | undefined, field: Field): void {
  for (const key of Object.keys(data ?? {})) field.key(key).check(key, checkDataKey);
}

export function bytesOf(data: Record<string, string> | undefined, encoding: "utf8" | "base64"): number {
  return Object.values(data ?? {}).reduce((sum, value) => sum + Buffer.byteLength(value, encoding), 0);
}

export function validateFrozen<T extends { immutable?: boolean }>(
  object: T,
  old: T,
  keys: readonly (keyof T & string)[],
  root: Field,
): void {
  if (!old.immutable) return;
  for (const key of ["immutable", ...keys] as const) {
    if (!jsonEqual(object[key], old[key]))
      root.at(key).forbidden("field is immutable when `immutable` is set");
  }
}
