// What the kinds that name a storage driver have in common.
import { checkDnsSubdomain, checkQualifiedName } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { requireText, validateLength } from "../../validation/rules";

const PARAMETERS_MAX = 512;
const PARAMETER_BYTES_MAX = 256 * 1024;

export function validateProvisioner(name: string, field: Field): void {
  requireText(name.toLowerCase(), field, checkQualifiedName);
}

export function validateDriverName(name: string, field: Field): void {
  requireText(name, field);
  field.check(name.toLowerCase(), checkDnsSubdomain);
  validateLength(name, 63, field);
}

export function validateParameters(parameters: Record<string, string> | undefined, field: Field): void {
  const entries = Object.entries(parameters ?? {});
  if (entries.length > PARAMETERS_MAX) {
    field.tooLong(PARAMETERS_MAX, "entries");
    return;
  }
  if (parameters?.[""] !== undefined) field.invalid("", "a key cannot be empty");
  validateLength(entries.flat().join(""), PARAMETER_BYTES_MAX, field);
}
