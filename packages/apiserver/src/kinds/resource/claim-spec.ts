import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkLabelValue,
  checkQualifiedName,
  type DeviceRequest,
  type DeviceToleration,
  type ExactDeviceRequest,
  type ResourceClaimSpec,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem, requireText, validateOneOf, validatePositive, validateText } from "../../validation/rules";
import {
  eachOfAtMost,
  ITEMS_MAX,
  uniqueness,
  validateAttributeName,
  validateConfiguration,
  validateSelectors,
} from "./rules";

const ALTERNATIVES_MAX = 8;

export function defaultDeviceClaim({ devices }: ResourceClaimSpec): void {
  for (const { exactly, firstAvailable = [] } of devices?.requests ?? []) {
    for (const request of exactly ? [exactly, ...firstAvailable] : firstAvailable) {
      request.allocationMode ??= "ExactCount";
      if (request.allocationMode === "ExactCount") request.count ??= 1;
      for (const toleration of request.tolerations ?? []) toleration.operator ??= "Equal";
      // An alpha field, which Kubernetes 1.34 drops too.
      request.capacity = undefined;
    }
  }
}

export function validateDeviceClaim(spec: ResourceClaimSpec, specField: Field): void {
  const { requests, constraints, config } = spec.devices ?? {};
  const field = specField.at("devices");
  const names = requestNamesOf(spec);
  const validateUnique = uniqueness();
  eachOfAtMost(requests, ITEMS_MAX, field.at("requests"), (request, item) => {
    validateRequest(request, item);
    validateUnique(request.name, item.at("name"));
  });
  eachOfAtMost(
    constraints,
    ITEMS_MAX,
    field.at("constraints"),
    ({ requests: named, matchAttribute }, item) => {
      validateRequestNames(named, names, item.at("requests"));
      const attribute = item.at("matchAttribute");
      if (matchAttribute === undefined) {
        attribute.required();
        return;
      }
      validateAttributeName(matchAttribute, attribute);
      if (matchAttribute && !matchAttribute.includes("/"))
        attribute.invalid(matchAttribute, "must have a domain");
    },
  );
  eachOfAtMost(config, ITEMS_MAX, field.at("config"), (configuration, item) => {
    validateRequestNames(configuration.requests, names, item.at("requests"));
    validateConfiguration(configuration, item);
  });
}

/** Each request, and each of its alternatives as `request/alternative`. */
export function requestNamesOf({ devices }: ResourceClaimSpec): Set<string> {
  return new Set(
    devices?.requests?.flatMap(({ name, firstAvailable = [] }) => [
      name,
      ...firstAvailable.map((other) => `${name}/${other.name}`),
    ]),
  );
}

export function validateRequestNames(
  named: readonly string[] | undefined,
  names: ReadonlySet<string>,
  list: Field,
): void {
  const validateUnique = uniqueness();
  eachOfAtMost(named, ITEMS_MAX, list, (name, item) => {
    validateRequestName(name, names, item);
    validateUnique(name, item);
  });
}

export function validateRequestName(name: string, names: ReadonlySet<string>, field: Field): void {
  if (!names.has(name))
    field.invalid(name, "must be the name of a request of the claim, or request/alternative");
}

function validateRequest({ name, exactly, firstAvailable }: DeviceRequest, field: Field): void {
  field.at("name").check(name, checkDnsLabel);
  if (!exactly && !firstAvailable) {
    field.required("one of `exactly` and `firstAvailable`");
    return;
  }
  if (exactly && firstAvailable) field.invalid(null, "may have only one of `exactly` and `firstAvailable`");
  if (exactly) validateDemand(exactly, field.at("exactly"));
  const validateUnique = uniqueness();
  eachOfAtMost(firstAvailable, ALTERNATIVES_MAX, field.at("firstAvailable"), (alternative, item) => {
    item.at("name").check(alternative.name, checkDnsLabel);
    validateUnique(alternative.name, item.at("name"));
    validateDemand(alternative, item);
  });
}

function validateDemand(
  { deviceClassName, selectors, allocationMode, count, tolerations }: ExactDeviceRequest,
  field: Field,
): void {
  requireText(deviceClassName, field.at("deviceClassName"), checkDnsSubdomain);
  validateSelectors(selectors, field.at("selectors"));
  eachItem(tolerations, field.at("tolerations"), validateToleration);
  validateOneOf(allocationMode, ["All", "ExactCount"], field.at("allocationMode"));
  if (allocationMode === "ExactCount") validatePositive(count, field.at("count"));
  if (allocationMode === "All" && count)
    field.at("count").invalid(count, "may not be set when `allocationMode` is 'All'");
}

function validateToleration({ key, operator, value = "", effect }: DeviceToleration, field: Field): void {
  validateText(key, field.at("key"), checkQualifiedName);
  validateOneOf(operator, ["Equal", "Exists"], field.at("operator"));
  if (operator === "Equal") field.at("value").check(value, checkLabelValue);
  if (operator === "Exists" && value) field.at("value").invalid(value, "Exists takes no value");
  validateOneOf(effect, ["NoExecute", "NoSchedule"], field.at("effect"));
}
