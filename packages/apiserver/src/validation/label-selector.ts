import {
  checkLabelValue,
  checkQualifiedName,
  type LabelSelector,
  type LabelSelectorRequirement,
} from "@reddwarf/core";
import { Field } from "./field";
import { validateLabels } from "./metadata";

export function validateLabelSelector(selector: LabelSelector | null | undefined, field: Field): void {
  if (!selector) return;
  validateLabels(selector.matchLabels, field.at("matchLabels"));
  selector.matchExpressions?.forEach((requirement, index) =>
    validateRequirement(requirement, field.at("matchExpressions").at(index)),
  );
}

export function isValidSelector(selector: LabelSelector | null | undefined): boolean {
  return Field.collect((root) => validateLabelSelector(selector, root)).length === 0;
}

/** Such a selector matches everything. */
export function isEmptySelector({ matchLabels, matchExpressions }: LabelSelector): boolean {
  return !matchLabels && !matchExpressions;
}

function validateRequirement({ key, operator, values = [] }: LabelSelectorRequirement, field: Field): void {
  if (operator === "In" || operator === "NotIn") {
    if (values.length === 0) field.at("values").required(`the operator ${operator} needs values`);
  } else if (operator === "Exists" || operator === "DoesNotExist") {
    if (values.length > 0) field.at("values").forbidden(`the operator ${operator} takes no values`);
  } else {
    field.at("operator").invalid(operator, "must be In, NotIn, Exists or DoesNotExist");
  }
  field.at("key").check(key, checkQualifiedName);
  values.forEach((value, index) => field.at("values").at(index).check(value, checkLabelValue));
}
