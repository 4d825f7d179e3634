import {
  getOwn,
  type LabelRequirement,
  matchesLabels,
  requirementsOf,
  type TopologySpreadConstraint,
} from "@reddwarf/core";
import { requirementsFromLabels } from "../affinity-terms";
import type { PodShape } from "../pod-shape";
import type { NodeInfo, Snapshot } from "../snapshot/snapshot";
import { NO_DOMAIN, type Tally } from "../snapshot/tally";
import type { PluginArgs } from "./args";
import { nodeAffinityFilter } from "./node-affinity";
import { allOf, type Filter, FITS, type Plugin, rangeOf, unresolvable, unschedulable } from "./plugin";
import { taintFilter } from "./taint-toleration";

interface Spread {
  readonly constraint: TopologySpreadConstraint;
  /** Undefined selects no pod. */
  readonly selector: readonly LabelRequirement[] | undefined;
}

const SYSTEM_DEFAULTS: readonly TopologySpreadConstraint[] = [
  { topologyKey: "kubernetes.io/hostname", maxSkew: 3, whenUnsatisfiable: "ScheduleAnyway" },
  { topologyKey: "topology.kubernetes.io/zone", maxSkew: 5, whenUnsatisfiable: "ScheduleAnyway" },
];

const SKEWED = "node(s) didn't match pod topology spread constraints";

export const podTopologySpread: Plugin = {
  name: "PodTopologySpread",
  weight: 2,

  clusterFilterFor(shape, snapshot, args) {
    const spreads = spreadsOf(shape, snapshot, args, "DoNotSchedule");
    const keys = spreads.map(({ constraint }) => constraint.topologyKey);
    return allOf(spreads.map((spread) => limitSkew(spread, tallyOf(spread, keys, shape, snapshot), shape)));
  },

  clusterScoreFor(shape, snapshot, args) {
    const spreads = spreadsOf(shape, snapshot, args, "ScheduleAnyway");
    if (spreads.length === 0) return undefined;
    // Many clusters have no zones, and the built-in defaults must still spread over their hosts.
    const needsKeys = shape.spread.length > 0 || args.PodTopologySpread.defaultingType === "List";
    const keys = needsKeys ? spreads.map(({ constraint }) => constraint.topologyKey) : [];
    const tallied = spreads.map((spread) => ({ ...spread, tally: tallyOf(spread, keys, shape, snapshot) }));
    return (feasible, scores) => {
      for (const { constraint, tally } of tallied) {
        // With many domains each has few pods, so each pod must count for more.
        tally.addTo(scores, feasible, Math.log(tally.domainCount + 2), constraint.maxSkew - 1);
      }
      if (needsKeys) for (const { tally } of tallied) markOutsiders(tally, feasible, scores);
      favourFewest(scores);
    };
  },

  isHelpedBy(change, shape) {
    if (!("pod" in change)) return change.kind === "workload" && shape.spread.length === 0;
    if (change.pod.namespace !== shape.namespace) return false;
    const isCounted = (constraint: TopologySpreadConstraint) =>
      matchesLabels(requirementsOf(constraint.labelSelector ?? {}), change.pod.labels);
    return shape.spread.length === 0 || shape.spread.some(isCounted);
  },
};

function spreadsOf(
  shape: PodShape,
  { workloads }: Snapshot,
  { PodTopologySpread: { defaultingType, defaultConstraints } }: PluginArgs,
  action: TopologySpreadConstraint["whenUnsatisfiable"],
): Spread[] {
  const defaults = defaultingType === "System" ? SYSTEM_DEFAULTS : defaultConstraints;
  const constraints = (shape.spread.length > 0 ? shape.spread : defaults).filter(
    ({ whenUnsatisfiable }) => whenUnsatisfiable === action,
  );
  if (constraints.length === 0) return [];
  if (shape.spread.length === 0) {
    const selector = workloads.fellowsOf(shape);
    return selector.length > 0 ? constraints.map((constraint) => ({ constraint, selector })) : [];
  }
  return constraints.map((constraint) => {
    const { labelSelector, matchLabelKeys = [] } = constraint;
    const own = requirementsFromLabels(matchLabelKeys, "In", shape.labels);
    return { constraint, selector: labelSelector && [...requirementsOf(labelSelector), ...own] };
  });
}

/** Counts on the nodes that have all of `keys` and that the constraint's policies take in. */
function tallyOf(
  { constraint, selector = [] }: Spread,
  keys: string[],
  shape: PodShape,
  { census }: Snapshot,
): Tally {
  const { topologyKey, nodeAffinityPolicy = "Honor", nodeTaintsPolicy = "Ignore" } = constraint;
  const { namespace } = shape;
  const affinity = nodeAffinityPolicy === "Honor" ? nodeAffinityFilter(shape) : undefined;
  const taints = nodeTaintsPolicy === "Honor" ? taintFilter(shape) : undefined;
  const policies = [affinity && [shape.nodeSelector, shape.nodeAffinity], taints && shape.tolerations];
  return census.count({
    key: JSON.stringify([topologyKey, namespace, selector, keys, policies]),
    topologyKey,
    selector,
    // As in Kubernetes, an empty selector counts no pod.
    counts: (pod) =>
      selector.length > 0 &&
      pod.namespace === namespace &&
      pod.state === "staying" &&
      matchesLabels(selector, pod.labels),
    includes: (node) =>
      keys.every((key) => getOwn(node.labels, key) !== undefined) &&
      (affinity?.(node) ?? FITS) === FITS &&
      (taints?.(node) ?? FITS) === FITS,
  });
}

function limitSkew({ constraint, selector }: Spread, tally: Tally, { labels }: PodShape): Filter {
  const { topologyKey, maxSkew, minDomains = 1 } = constraint;
  const itself = selector && matchesLabels(selector, labels) ? 1 : 0;
  const least = tally.domainCount < minDomains ? 0 : tally.least;
  const skewOn = (node: NodeInfo) => tally.around(node) + itself - least;
  const unlabelled = unresolvable(
    `${SKEWED} (missing required label)`,
    () => `lacks the label ${topologyKey}`,
  );
  const skewed = unschedulable(
    SKEWED,
    (node) => `the skew over ${topologyKey} would be ${skewOn(node)}, and maxSkew is ${maxSkew}`,
  );
  return (node) => {
    if (!tally.hasDomainFor(node)) return unlabelled;
    return skewOn(node) > maxSkew ? skewed : FITS;
  };
}

/** NaN keeps a node that lacks a label out of the range of scores. */
function markOutsiders({ domains }: Tally, feasible: Int32Array, crowding: Float64Array): void {
  for (let at = 0; at < feasible.length; at++)
    if (domains[feasible[at] ?? 0] === NO_DOMAIN) crowding[at] = NaN;
}

/** Turns crowding into scores: 1 for the least, and 0 for outsiders. */
function favourFewest(scores: Float64Array): void {
  const { least, most } = rangeOf(scores);
  const scale = most > 0 ? 1 / most : 0;
  for (let at = 0; at < scores.length; at++) scores[at] = 1 - ((scores[at] ?? 0) - least) * scale || 0;
}
