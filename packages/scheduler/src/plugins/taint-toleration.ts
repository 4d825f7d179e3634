import { type Taint, tolerates } from "@reddwarf/core";
import type { NodeNeeds } from "../pod-shape";
import { type Detail, type Filter, FITS, type Plugin, unresolvable } from "./plugin";

export const taintToleration: Plugin = {
  name: "TaintToleration",
  weight: 3,

  filterFor: taintFilter,

  scoreFor(needs) {
    const deters = (taint: Taint) => taint.effect === "PreferNoSchedule" && !isTolerated(taint, needs);
    return ({ taints }) => (taints.length === 0 ? 1 : 1 / (1 + taints.filter(deters).length));
  },
};

export function taintFilter(needs: NodeNeeds): Filter {
  const repels = (taint: Taint) => taint.effect !== "PreferNoSchedule" && !isTolerated(taint, needs);
  const detail: Detail = ({ taints }) =>
    `needs a toleration of ${taints.filter(repels).map(format).join(", ")}`;
  return ({ taints }) => {
    const taint = taints.find(repels);
    if (!taint) return FITS;
    return unresolvable(`node(s) had untolerated taint {${taint.key}: ${taint.value ?? ""}}`, detail);
  };
}

function format({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ""}:${effect}`;
}

function isTolerated(taint: Taint, { tolerations }: NodeNeeds): boolean {
  return tolerations.some((toleration) => tolerates(toleration, taint));
}
