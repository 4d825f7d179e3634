import type { ServiceSpec } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { checkIp, familyOf } from "../../../validation/network";
import { eachItem, repeatFinder, validateOneOf } from "../../../validation/rules";
import { hasClusterIp, NO_ADDRESS } from "./needs";

export function validateAddressFields(spec: ServiceSpec, field: Field): void {
  const { clusterIP, clusterIPs = [], ipFamilies = [] } = spec;
  const list = field.at("clusterIPs");
  if (clusterIP !== clusterIPs[0])
    list.invalid(clusterIPs, "must start with `clusterIP`, and be empty without it");

  const isRepeat = repeatFinder();
  eachItem(ipFamilies, field.at("ipFamilies"), (family, item) => {
    validateOneOf(family, ["IPv4", "IPv6"], item);
    if (isRepeat(family)) item.duplicate(family);
  });
  validateOneOf(
    spec.ipFamilyPolicy,
    ["PreferDualStack", "RequireDualStack", "SingleStack"],
    field.at("ipFamilyPolicy"),
  );

  const isHeadless = clusterIPs[0] === NO_ADDRESS;
  if (isHeadless && clusterIPs.length > 1)
    list.invalid(clusterIPs, "'None' must be the first and only value");
  eachItem(clusterIPs, list, (address, item, index) => {
    if (index > 0 || !isHeadless) item.check(address, checkIp);
  });
  if (clusterIPs.length > 2) list.invalid(clusterIPs, "may hold no more than 2 values");

  const families = clusterIPs.map(familyOf);
  if (families.includes(undefined)) return;
  if (families.length > 1 && new Set(families).size < 2) {
    list.invalid(clusterIPs, "may have no more than one address for each IP family");
  }
  eachItem(families, list, (family, item, index) => {
    const wanted = ipFamilies[index];
    if (wanted && ["IPv4", "IPv6"].includes(wanted) && wanted !== family) {
      item.invalid(clusterIPs[index], `must be an ${wanted} address, as ipFamilies[${index}] says`);
    }
  });
}

export function validateAddressUpdate(spec: ServiceSpec, old: ServiceSpec, field: Field): void {
  if (!hasClusterIp(spec) || !hasClusterIp(old)) return;
  if (spec.clusterIP !== old.clusterIP)
    field.at("clusterIPs").at(0).invalid(spec.clusterIPs, "may not change once set");
}
