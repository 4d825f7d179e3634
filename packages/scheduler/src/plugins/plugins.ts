import { leastAllocated } from "./least-allocated";
import { nodeAffinity } from "./node-affinity";
import { nodePorts } from "./node-ports";
import { nodeResourcesFit } from "./node-resources-fit";
import { nodeUnschedulable } from "./node-unschedulable";
import type { Plugin } from "./plugin";
import { taintToleration } from "./taint-toleration";
import { zoneBrandMatch } from "./zone-brand-match";

/** Filters run in this order, and the first that refuses a node gives the reason. */
export const PLUGINS: readonly Plugin[] = [
  zoneBrandMatch,
  nodeUnschedulable,
  taintToleration,
  nodeAffinity,
  nodePorts,
  nodeResourcesFit,
  leastAllocated,
];
