import type { JSONSchemaProps } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { hasFormat } from "./formats";

export function validateString(
  schema: JSONSchemaProps,
  text: string,
  field: Field,
  mismatches: (pattern: string) => boolean,
): void {
  const { minLength = 0, maxLength = Infinity, pattern, format } = schema;
  // A character takes one or two units, so they need counting only near a bound.
  const length = text.length > maxLength || text.length < 2 * minLength ? characterCount(text) : text.length;
  if (length > maxLength) field.tooLong(maxLength, "characters");
  else if (length < minLength)
    field.invalid(text, `${field.path} in body should be at least ${minLength} chars long`);
  else if (pattern && mismatches(pattern))
    field.invalid(text, `${field.path} in body should match '${pattern}'`);
  if (format && !hasFormat(text, format))
    field.mistyped(text, `${field.path} in body must be of type ${format}`);
}

const characterCount = (text: string) => text.replace(/[\ud800-\udbff]/g, "").length;

export function validateNumber(schema: JSONSchemaProps, value: number, field: Field): void {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  const refuse = (rule: string) => field.invalid(value, `${field.path} in body should be ${rule}`);
  if (exclusiveMinimum ? value <= minimum : value < minimum)
    refuse(`greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`);
  if (exclusiveMaximum ? value >= maximum : value > maximum)
    refuse(`less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`);
  if (multipleOf !== undefined && !isMultiple(value, multipleOf)) refuse(`a multiple of ${multipleOf}`);
}

/** 0.3 is a multiple of 0.1, though not in binary. */
function isMultiple(value: number, factor: number): boolean {
  if (factor <= 0) return false;
  if (Number.isInteger(factor)) return value % factor === 0;
  const times = value / factor;
  return Math.abs(times - Math.round(times)) <= Math.abs(times) * 1e-9;
}
