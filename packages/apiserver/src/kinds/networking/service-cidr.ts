import { type ServiceCIDR, ServiceCIDRs, type SyntaxCheck } from "@reddwarf/core";
import { addressValue, checkCanonicalIp, checkCidr, hostBitsOf, parseCidr } from "../../validation/network";
import { eachItem } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import { ALL_METADATA, type Kind } from "../kind";

export const serviceCidrKind: Kind<ServiceCIDR> = {
  resource: ServiceCIDRs,

  validate({ spec: { cidrs = [] } }, root) {
    const list = root.at("spec").at("cidrs");
    if (cidrs.length === 0) {
      list.required("at least one range");
      return;
    }
    if (cidrs.length > 2) {
      list.invalid(cidrs, "may hold no more than 2 ranges");
      return;
    }
    eachItem(cidrs, list, (range, item) => item.check(range, checkNetwork));
    const [first, second] = cidrs.map((range) => parseCidr(range)?.family);
    if (first && first === second) {
      list.invalid(cidrs, "may have no more than one range for each IP family");
    }
  },
  validateUpdate({ spec: { cidrs = [] } }, { spec: { cidrs: old = [] } }, root) {
    const list = root.at("spec").at("cidrs");
    // A range of the other family may be added.
    if (cidrs.length < old.length) {
      list.invalid(cidrs, "field is immutable");
      return;
    }
    eachItem(old, list, (range, item, index) => {
      if (cidrs[index] !== range) item.invalid(cidrs[index], "field is immutable");
    });
  },

  status: { keptMetadata: ALL_METADATA, keptOnCreate: true },
  columns: [
    nameColumn,
    { name: "CIDRs", description: "The ranges of addresses.", cell: ({ spec }) => spec.cidrs?.join() ?? "" },
    ageColumn,
  ],
};

const checkNetwork: SyntaxCheck = (text) => {
  const cidr = parseCidr(text);
  if (!cidr) return checkCidr(text);
  const hasHostBits = addressValue(cidr.address) % (1n << hostBitsOf(cidr)) !== 0n;
  return hasHostBits ? "must not have bits set beyond the prefix length" : checkCanonicalIp(cidr.address);
};
