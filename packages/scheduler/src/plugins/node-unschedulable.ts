import { type Taint, TAINT_UNSCHEDULABLE, tolerates } from "@reddwarf/core";
import { FITS, type Plugin, unresolvable } from "./plugin";

const CORDON: Taint = { key: TAINT_UNSCHEDULABLE, effect: "NoSchedule" };
const CORDONED = unresolvable("node(s) were unschedulable", () => "is cordoned");

export const nodeUnschedulable: Plugin = {
  name: "NodeUnschedulable",

  filterFor({ tolerations }) {
    if (tolerations.some((toleration) => tolerates(toleration, CORDON))) return undefined;
    return (node) => (node.unschedulable ? CORDONED : FITS);
  },
};
