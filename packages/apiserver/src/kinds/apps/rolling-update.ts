import type { Field } from "../../validation/field";
import { validateNotNegative } from "../../validation/rules";

const PERCENTAGE = /^\d+%$/;

/** A number of pods, or a percentage of them. Returns the number in either, or 0 where there is none. */
export function validatePodAmount(amount: number | string = 0, field: Field, percentMax = Infinity): number {
  if (typeof amount === "number") {
    validateNotNegative(amount, field);
    return amount;
  }
  if (!PERCENTAGE.test(amount)) {
    field.invalid(amount, "must be an integer, or a percentage such as 25%");
    return /^[-+]?\d+$/.test(amount) ? Number(amount) : 0;
  }
  const percent = Number.parseInt(amount);
  if (percent > percentMax) field.invalid(amount, `must not be greater than ${percentMax}%`);
  return percent;
}
