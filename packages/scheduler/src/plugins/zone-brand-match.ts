import type { NodeInfo } from "../snapshot/snapshot";
import { FITS, type Plugin, unresolvable } from "./plugin";

const LACKS_BRAND = unresolvable(
  "node(s) didn't offer the pod's zone brand",
  ({ brands = [] }) => `offers ${brands.join(", ") || "no brand"}`,
);
/** No brand is longer, but the annotation that asks for one may be. */
const BRAND_LENGTH_MAX = 63;

const offers = ({ brands }: NodeInfo, brand: string) => !brands || brands.includes(brand);

export const zoneBrandMatch: Plugin = {
  name: "ZoneBrandMatch",

  filterFor:
    ({ brand }) =>
    (node) =>
      offers(node, brand) ? FITS : LACKS_BRAND,

  remark({ brand }, nodes) {
    if (nodes.every((node) => offers(node, brand))) return undefined;
    const offered = [...new Set(nodes.flatMap((node) => node.brands ?? []))].sort();
    if (nodes.some((node) => !node.brands)) offered.push("any (on nodes that list none)");
    const wanted = JSON.stringify(brand.slice(0, BRAND_LENGTH_MAX));
    return `The pod wants brand ${wanted}; brands on offer: ${offered.join(", ") || "none"}.`;
  },
};
