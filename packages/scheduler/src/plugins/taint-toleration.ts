import { type Taint, tolerates } from "@reddwarf/core";
import type { PodShape } from "../pod-shape";
import { FITS, type Plugin, unresolvable } from "./plugin";

export const taintToleration: Plugin = {
  name: "TaintToleration",
  weight: 3,

  filterFor(shape) {
    const repels = (taint: Taint) => taint.effect !== "PreferNoSchedule" && !isTolerated(taint, shape);
    return ({ taints }) => {
      const taint = taints.find(repels);
      return taint
        ? unresolvable(`node(s) had untolerated taint {${taint.key}: ${taint.value ?? ""}}`)
        : FITS;
    };
  },

  scoreFor(shape) {
    const deters = (taint: Taint) => taint.effect === "PreferNoSchedule" && !isTolerated(taint, shape);
    return ({ taints }) => 1 / (1 + taints.filter(deters).length);
  },
};

function isTolerated(taint: Taint, { tolerations }: PodShape): boolean {
  return tolerations.some((toleration) => tolerates(toleration, taint));
}
