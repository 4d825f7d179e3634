import {
  checkDnsLabel,
  checkDnsSubdomain,
  type DeviceRequest,
  type ExactDeviceRequest,
  type ResourceClaimSpec,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { requireText, validateOneOf, validatePositive } from "../../validation/rules";
import {
  eachOfAtMost,
  ITEMS_MAX,
  uniqueness,
  validateAttributeName,
  validateConfiguration,
  validateSelectors,
} from "./rules";

const ALTERNATIVES_MAX = 8;

/** Also drops the alpha fields, as Kubernetes 1.34 does. */
export function defaultDeviceClaim({ devices }: ResourceClaimSpec): void {
  for (const { exactly, firstAvailable = [] } of devices?.requests ?? []) {
    for (const request of exactly ? [exactly, ...firstAvailable] : firstAvailable) {
      request.allocationMode ??= "ExactCount";
      if (request.allocationMode === "ExactCount") request.count ??= 1;
      request.tolerations = request.capacity = undefined;
    }
  }
  for (const constraint of devices?.constraints ?? []) constraint.distinctAttribute = undefined;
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
      if (matchAttribute === undefined) return attribute.required();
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
  if (!exactly && !firstAvailable) return field.required("one of `exactly` and `firstAvailable`");
  if (exactly && firstAvailable)
    return field.invalid(null, "may have only one of `exactly` and `firstAvailable`");
  if (exactly) return validateDemand(exactly, field.at("exactly"));
  const validateUnique = uniqueness();
  eachOfAtMost(firstAvailable, ALTERNATIVES_MAX, field.at("firstAvailable"), (alternative, item) => {
    item.at("name").check(alternative.name, checkDnsLabel);
    validateUnique(alternative.name, item.at("name"));
    validateDemand(alternative, item);
  });
}

function validateDemand(
  { deviceClassName, selectors, allocationMode, count }: ExactDeviceRequest,
  field: Field,
): void {
  requireText(deviceClassName, field.at("deviceClassName"), checkDnsSubdomain);
  validateSelectors(selectors, field.at("selectors"));
  validateOneOf(allocationMode, ["All", "ExactCount"], field.at("allocationMode"));
  if (allocationMode === "ExactCount") validatePositive(count, field.at("count"));
  if (allocationMode === "All" && count)
    field.at("count").invalid(count, "may not be set when `allocationMode` is 'All'");
}
