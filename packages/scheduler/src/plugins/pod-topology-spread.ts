import {
  getOwn,
  type LabelRequirement,
  matchesLabels,
  requirementsOf,
  type TopologySpreadConstraint,
} from "@reddwarf/core";
import { requirementsFromLabels } from "../affinity-terms";
import type { PodShape } from "../pod-shape";
import type { Query } from "../snapshot/census";
import type { NodeInfo, Snapshot } from "../snapshot/snapshot";
import type { Tally } from "../snapshot/tally";
import type { PluginArgs } from "./args";
import { nodeAffinityFilter } from "./node-affinity";
import {
  allOf,
  type BoundedScore,
  type Filter,
  FITS,
  type Plugin,
  unresolvable,
  unschedulable,
} from "./plugin";
import { taintFilter } from "./taint-toleration";

interface Spread {
  readonly constraint: TopologySpreadConstraint;
  readonly query: Query;
  /** 1 if the pod is one of those that it counts. */
  readonly itself: number;
}

/** A shape's constraints, ready for use, and what they were worked out from. */
interface Spreads {
  readonly args: PluginArgs;
  readonly fellows: readonly LabelRequirement[] | undefined;
  readonly hard: readonly Spread[];
  readonly soft: readonly Spread[];
  /** Whether a node that lacks the key of a soft constraint gets no score. */
  readonly needsKeys: boolean;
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
    const { hard } = spreadsOf(shape, snapshot, args);
    return allOf(hard.map((spread) => limitSkew(spread, snapshot.census.count(spread.query))));
  },

  clusterScoreFor(shape, snapshot, args) {
    const spreads = spreadsOf(shape, snapshot, args);
    return spreads.soft.length > 0 ? favourFewest(spreads, snapshot) : undefined;
  },

  isHelpedBy(change, shape) {
    if (!("pod" in change)) return change.kind === "workload" && shape.spread.length === 0;
    if (change.pod.namespace !== shape.namespace) return false;
    const isCounted = (constraint: TopologySpreadConstraint) =>
      matchesLabels(requirementsOf(constraint.labelSelector ?? {}), change.pod.labels);
    return shape.spread.length === 0 || shape.spread.some(isCounted);
  },
};

const prepared = new WeakMap<PodShape, Spreads>();

function spreadsOf(shape: PodShape, { workloads }: Snapshot, args: PluginArgs): Spreads {
  const fellows = shape.spread.length === 0 ? workloads.fellowsOf(shape) : undefined;
  let spreads = prepared.get(shape);
  if (spreads?.args !== args || spreads.fellows !== fellows)
    prepared.set(shape, (spreads = prepare(shape, fellows, args)));
  return spreads;
}

/** `fellows` selects the pods that the default constraints count, for a pod that has none of its own. */
function prepare(shape: PodShape, fellows: Spreads["fellows"], args: PluginArgs): Spreads {
  const { defaultingType, defaultConstraints } = args.PodTopologySpread;
  const defaults = defaultingType === "System" ? SYSTEM_DEFAULTS : defaultConstraints;
  const all = fellows?.length ? defaults : shape.spread;
  // Many clusters have no zones, and the built-in defaults must still spread over their hosts.
  const needsKeys = all !== SYSTEM_DEFAULTS;
  const those = (action: TopologySpreadConstraint["whenUnsatisfiable"]) => {
    const constraints = all.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === action);
    const keys = needsKeys ? constraints.map(({ topologyKey }) => topologyKey) : [];
    return constraints.map((constraint) => {
      const selector = fellows ?? selectorOf(constraint, shape);
      const itself = selector && matchesLabels(selector, shape.labels) ? 1 : 0;
      return { constraint, query: queryOf(constraint, selector ?? [], keys, shape), itself };
    });
  };
  return { args, fellows, hard: those("DoNotSchedule"), soft: those("ScheduleAnyway"), needsKeys };
}

/** Undefined selects no pod. */
function selectorOf(
  { labelSelector, matchLabelKeys = [] }: TopologySpreadConstraint,
  { labels }: PodShape,
): LabelRequirement[] | undefined {
  return (
    labelSelector && [
      ...requirementsOf(labelSelector),
      ...requirementsFromLabels(matchLabelKeys, "In", labels),
    ]
  );
}

/** Counts on the nodes that have all of `keys` and that the constraint's policies take in. */
function queryOf(
  { topologyKey, nodeAffinityPolicy = "Honor", nodeTaintsPolicy = "Ignore" }: TopologySpreadConstraint,
  selector: readonly LabelRequirement[],
  keys: string[],
  shape: PodShape,
): Query {
  const { namespace } = shape;
  const affinity = nodeAffinityPolicy === "Honor" ? nodeAffinityFilter(shape) : undefined;
  const taints = nodeTaintsPolicy === "Honor" ? taintFilter(shape) : undefined;
  const policies = [affinity && [shape.nodeSelector, shape.nodeAffinity], taints && shape.tolerations];
  const division = {
    key: JSON.stringify([topologyKey, keys, policies]),
    topologyKey,
    includes: (node: NodeInfo) =>
      keys.every((key) => getOwn(node.labels, key) !== undefined) &&
      (affinity?.(node) ?? FITS) === FITS &&
      (taints?.(node) ?? FITS) === FITS,
  };
  return {
    key: JSON.stringify([namespace, selector]) + division.key,
    division,
    selector,
    // As in Kubernetes, an empty selector counts no pod.
    counts: (pod) =>
      selector.length > 0 &&
      pod.namespace === namespace &&
      pod.state === "staying" &&
      matchesLabels(selector, pod.labels),
  };
}

function limitSkew({ constraint, itself }: Spread, tally: Tally): Filter {
  const { topologyKey, maxSkew, minDomains = 1 } = constraint;
  const least = tally.topology.includedCount < minDomains ? 0 : tally.least;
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

/**
 * 1 where the pod's domains are the emptiest. The scale comes from the tallies, where Kubernetes takes it from the
 * nodes that fit, so that a node can be scored without a look at the others.
 */
function favourFewest({ soft, needsKeys }: Spreads, { census }: Snapshot): BoundedScore {
  let least = 0;
  let most = 0;
  const measures = soft.map(({ constraint, query }) => {
    const tally = census.count(query);
    const { includedCount, hasOutsiders } = tally.topology;
    // With many domains each has few pods, so each pod must count for more.
    const weight = Math.log(includedCount + 2);
    const base = constraint.maxSkew - 1;
    if (!hasOutsiders) least += base + weight * tally.least;
    if (includedCount > 0) most += base + weight * tally.most;
    return { tally, weight, base };
  });
  const scale = most > 0 ? 1 / most : 0;
  const score = (node: NodeInfo) => {
    let crowding = 0;
    for (const { tally, weight, base } of measures) {
      if (tally.hasDomainFor(node)) crowding += base + weight * tally.around(node);
      else if (needsKeys) return 0;
    }
    return 1 - Math.max(crowding - least, 0) * scale;
  };
  return { score, ceiling: 1 };
}
