// What the kinds that describe devices have in common.
import {
  checkDnsSubdomain,
  type DeviceSelector,
  isJsonObject,
  type OpaqueDeviceConfiguration,
  syntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem, repeatFinder, requireText, validateCount, validateLength } from "../../validation/rules";
import { validateDriverName } from "../storage/parameters";

/** Most of their lists have this limit. */
export const ITEMS_MAX = 32;
const TEXT_BYTES_MAX = 10 * 1024;

export function eachOfAtMost<T>(
  list: readonly T[] | null | undefined,
  countMax: number,
  field: Field,
  visit: (item: T, field: Field) => void,
): void {
  eachItem(list, field, visit);
  validateCount(list, countMax, field);
}

/** Returns a check that reports each key which it has seen before. */
export function uniqueness(): (key: string, field: Field) => void {
  const isRepeat = repeatFinder();
  return (key, field) => {
    if (isRepeat(key)) field.duplicate(key);
  };
}

/** The expressions are stored, but not compiled. */
export function validateSelectors(selectors: readonly DeviceSelector[] | undefined, list: Field): void {
  eachOfAtMost(selectors, ITEMS_MAX, list, ({ cel }, field) => {
    if (!cel) {
      field.at("cel").required();
      return;
    }
    const expression = field.at("cel").at("expression");
    if (!cel.expression.trim()) expression.invalid(cel.expression, "must not be empty");
    validateLength(cel.expression, TEXT_BYTES_MAX, expression);
  });
}

export function validateConfiguration(
  { opaque }: { opaque?: OpaqueDeviceConfiguration },
  field: Field,
): void {
  if (!opaque) {
    field.at("opaque").required();
    return;
  }
  validateDriverName(opaque.driver, field.at("opaque").at("driver"));
  validateDriverData(opaque.parameters, field.at("opaque").at("parameters"));
}

export function validateDriverData(data: unknown, field: Field): void {
  if (data === null) {
    field.required();
    return;
  }
  if (!isJsonObject(data)) {
    field.invalid("<value omitted>", "must be a JSON object");
    return;
  }
  validateLength(JSON.stringify(data), TEXT_BYTES_MAX, field);
}

export function validatePoolName(name: string, field: Field): void {
  if (!name) {
    field.required();
    return;
  }
  validateLength(name, 253, field);
  for (const part of name.split("/")) field.check(part, checkDnsSubdomain);
}

const checkIdentifier = syntaxCheck(
  /^[A-Za-z_]\w*$/,
  Infinity,
  "must be letters, digits and '_', and not start with a digit",
);

/** An identifier, which may follow a domain: `example.com/model`. */
export function validateAttributeName(name: string, field: Field): void {
  const [identifier = "", domain, ...rest] = name.split("/").reverse();
  if (rest.length > 0) {
    field.invalid(name, "may have only one '/'");
    return;
  }
  if (domain !== undefined) validateDriverName(domain, field);
  requireText(identifier, field, checkIdentifier);
  validateLength(identifier, 32, field);
}
