import { formatAmount } from "@reddwarf/core";
import type { Footprint } from "../pod-shape";
import type { NodeInfo } from "../snapshot/snapshot";
import type { PluginArgs, ShapePoint } from "./args";
import { type Detail, FITS, type Plugin } from "./plugin";

const ALWAYS_SCORED = ["cpu", "memory", "ephemeral-storage", "pods"];

/** Every resource that the pod requests, extended ones too, and the node's limit on pods. */
export const nodeResourcesFit: Plugin = {
  name: "NodeResourcesFit",

  filterFor(needs, args) {
    const wanted = needs.requests.flatMap(([name, amount]) =>
      isIgnored(name, args) ? [] : { name, amount },
    );
    const lackingOn = (node: NodeInfo) => wanted.filter(({ name, amount }) => amount > leftOn(node, name));
    const detail: Detail = (node) =>
      lackingOn(node)
        .map(({ name, amount }) => describeLack(name, amount, leftOn(node, name)))
        .join("; ");
    return (node) => {
      if (hasRoom(node, wanted)) return FITS;
      const lacking = lackingOn(node);
      const isTooSmall = lacking.some(({ name, amount }) => amount > node.allocatable.get(name));
      return {
        kind: isTooSmall ? "unresolvable" : "unschedulable",
        reasons: lacking.map(({ name }) => (name === "pods" ? "Too many pods" : `Insufficient ${name}`)),
        detail,
      };
    };
  },

  /** The weighted mean of what the strategy makes of each resource, once the pod is on the node. */
  scoreFor(needs, { NodeResourcesFit: { scoringStrategy } }) {
    const { type, resources, requestedToCapacityRatio: { shape = [] } = {} } = scoringStrategy;
    const wanted = scoredOf(resources, needs);
    const isShaped = type === "RequestedToCapacityRatio";
    const packs = type === "MostAllocated";
    return (node) => {
      let sum = 0;
      let weights = 0;
      for (const { name, amount, weight } of wanted) {
        const share = shareTaken(node, name, amount);
        if (share === undefined) continue;
        const score = isShaped ? scoreAlong(shape, 100 * share) / 10 : packs ? share : 1 - share;
        // As in Kubernetes, a resource that the shape gives nothing is left out of the mean.
        if (isShaped && score === 0) continue;
        sum += weight * score;
        weights += weight;
      }
      return weights === 0 ? 0 : sum / weights;
    };
  },
};

/** The line is level before its first point and after its last. */
function scoreAlong(shape: readonly ShapePoint[], utilization: number): number {
  let before: ShapePoint | undefined;
  for (const point of shape) {
    if (utilization <= point.utilization) {
      if (!before) return point.score;
      const progress = (utilization - before.utilization) / (point.utilization - before.utilization);
      return before.score + progress * (point.score - before.score);
    }
    before = point;
  }
  return before?.score ?? 0;
}

/** Each resource with the pod's request. An extended one plays no part for a pod that doesn't ask for it. */
export function scoredOf<T extends { name: string }>(resources: readonly T[], { requests }: Footprint) {
  const requested = new Map(requests);
  return resources
    .filter(({ name }) => requested.has(name) || ALWAYS_SCORED.includes(name))
    .map((resource) => ({ ...resource, amount: requested.get(resource.name) ?? 0 }));
}

/** From 0 to 1, with `amount` added. Undefined if the node has none of the resource. */
export function shareTaken(
  { allocatable, load }: NodeInfo,
  name: string,
  amount: number,
): number | undefined {
  const total = allocatable.get(name);
  return total > 0 ? Math.min(1, (load.requested(name) + amount) / total) : undefined;
}

function hasRoom(node: NodeInfo, wanted: readonly { name: string; amount: number }[]): boolean {
  for (const { name, amount } of wanted) if (amount > leftOn(node, name)) return false;
  return true;
}

function leftOn({ allocatable, load }: NodeInfo, name: string): number {
  return allocatable.get(name) - load.requested(name);
}

function isIgnored(name: string, { NodeResourcesFit: args }: PluginArgs): boolean {
  const [group = "", rest] = name.split("/");
  return !!rest && (args.ignoredResources.includes(name) || args.ignoredResourceGroups.includes(group));
}

function describeLack(name: string, amount: number, left: number): string {
  const format = (some: number) => formatAmount(name, some);
  return `${name}: needs ${format(amount)}, has ${format(Math.max(left, 0))} left, ${format(amount - left)} short`;
}
