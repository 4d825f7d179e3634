// Small rules that many kinds have.
import {
  checkQualifiedName,
  type Condition,
  jsonEqual,
  Quantity,
  syntaxCheck,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "./field";

/** Visits the items of a list that may be unset, each with its own field. */
export function eachItem<T>(
  list: readonly T[] | null | undefined,
  field: Field,
  visit: (item: T, field: Field, index: number) => void,
): void {
  list?.forEach((item, index) => visit(item, field.at(index), index));
}

export function requireText(value: string | undefined, field: Field, syntax?: SyntaxCheck): void {
  if (!value) field.required();
  else if (syntax) field.check(value, syntax);
}

export function requireKeys<T>(object: T, keys: readonly (keyof T & string)[], field: Field): void {
  for (const key of keys) {
    const value = object[key];
    if (!value || (Array.isArray(value) && value.length === 0)) field.at(key).required();
  }
}

/** Which of these keys are set, in the order given. */
export function keysSet<T, Key extends keyof T>(object: T, keys: readonly Key[]): Key[] {
  return keys.filter((key) => object[key] !== undefined);
}

export function validateText(value: string | undefined, field: Field, syntax: SyntaxCheck): void {
  if (value !== undefined) field.check(value, syntax);
}

export const INT32_MAX = 2 ** 31 - 1;

export function validateRange(value: number | undefined, min: number, max: number, field: Field): void {
  if (value === undefined || (value >= min && value <= max)) return;
  field.invalid(value, `must be between ${min} and ${max}, inclusive`);
}

/** Passes a value that is unset. */
export function validateOneOf(value: string | undefined, supported: readonly string[], field: Field): void {
  if (value !== undefined && !supported.includes(value)) field.notSupported(value, supported);
}

export function requireOneOf(value: string | undefined, supported: readonly string[], field: Field): void {
  if (value) validateOneOf(value, supported, field);
  else field.required();
}

export function validateNotNegative(value: number | string | undefined, field: Field): void {
  const sign = typeof value === "string" ? Quantity.parse(value).sign : (value ?? 0);
  if (sign < 0) field.invalid(value, "must be greater than or equal to 0");
}

export function validatePositive(value: number | string | undefined, field: Field): void {
  const sign = typeof value === "string" ? Quantity.parse(value).sign : (value ?? 1);
  if (sign <= 0) field.invalid(value, "must be greater than 0");
}

export function validateLength(value: string | undefined, bytesMax: number, field: Field): void {
  if (value && Buffer.byteLength(value) > bytesMax) field.tooLong(bytesMax);
}

export function validateCount(
  list: readonly unknown[] | null | undefined,
  countMax: number,
  field: Field,
): void {
  if (list && list.length > countMax) field.tooMany(list.length, countMax);
}

export function validateImmutable<T extends object>(
  object: T,
  old: T,
  keys: readonly (keyof T & string)[],
  field: Field,
): void {
  for (const key of keys) {
    if (!jsonEqual(object[key], old[key])) field.at(key).invalid(object[key], "field is immutable");
  }
}

/** Returns a function that tells whether it has been given the same key before. */
export function repeatFinder(): (key: string | number) => boolean {
  const seen = new Set<string | number>();
  return (key) => seen.size === seen.add(key).size;
}

const checkReason = syntaxCheck(
  /^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/,
  1024,
  "must start with a letter, and consist of letters, digits, '_', ',' and ':'",
);

/** For the standard Condition, which the newer kinds share. */
export function validateConditions(conditions: readonly Condition[] | null | undefined, list: Field): void {
  const isRepeat = repeatFinder();
  eachItem(conditions, list, (condition, field) => {
    if (isRepeat(condition.type)) field.at("type").duplicate(condition.type);
    field.at("type").check(condition.type, checkQualifiedName);
    validateOneOf(condition.status, ["False", "True", "Unknown"], field.at("status"));
    validateNotNegative(condition.observedGeneration, field.at("observedGeneration"));
    requireText(condition.lastTransitionTime, field.at("lastTransitionTime"));
    requireText(condition.reason, field.at("reason"), checkReason);
    validateLength(condition.message, 32 * 1024, field.at("message"));
  });
}
