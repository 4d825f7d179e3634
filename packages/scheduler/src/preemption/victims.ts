// Which pods would have to go for another to fit. It tries that out on the snapshot, and leaves it as it was.
import { matchesLabels, type PodDisruptionBudget, requirementsOf } from "@reddwarf/core";
import type { Placement } from "../placement";
import { FITS } from "../plugins/plugin";
import type { Resident } from "../snapshot/resident";
import type { NodeInfo, Snapshot } from "../snapshot/snapshot";

export interface Candidate {
  readonly node: NodeInfo;
  /** The most important first. Pods that are on their way out already are not among them, so there may be none. */
  readonly victims: readonly Resident[];
  /** How many of them a disruption budget would forbid. */
  readonly violations: number;
}

export function couldPreempt({ shape, profile, snapshot }: Placement): boolean {
  return profile.preempts && shape.mayPreempt && snapshot.hasPodBelow(shape.priority);
}

/** `doomed` are the uids of pods that have been told to go, though the snapshot may not show it yet. */
export function findCandidates(placement: Placement, doomed: ReadonlySet<string>): Candidate[] {
  const { profile, snapshot } = placement;
  if (!couldPreempt(placement)) return [];
  // Only where evicting might help: never for a brand, a taint or a label.
  const nodes = snapshot.nodes.filter((node) => placement.filter(node).kind === "unschedulable");
  const { minCandidateNodesPercentage, minCandidateNodesAbsolute } = profile.args.DefaultPreemption;
  const enough = Math.max((nodes.length * minCandidateNodesPercentage) / 100, minCandidateNodesAbsolute);
  const budgets = budgetsOf(snapshot, doomed);
  const candidates: Candidate[] = [];
  let hasHarmless = false;
  for (const node of nodes) {
    const candidate = tryOn(node, placement, budgets, doomed);
    if (!candidate) continue;
    hasHarmless ||= candidate.violations === 0;
    if (candidates.push(candidate) >= enough && hasHarmless) break;
  }
  return candidates;
}

/** The fewest broken budgets, then the lowest top victim, the fewest victims, the lowest sum, and the youngest. */
export function leastHarmful(candidates: readonly Candidate[]): Candidate | undefined {
  const sumOf = ({ victims }: Candidate) => victims.reduce((sum, { priority }) => sum + priority, 0);
  return candidates.toSorted((a, b) => {
    const [topOfA, topOfB] = [a.victims[0], b.victims[0]];
    if (!topOfA || !topOfB) return a.victims.length - b.victims.length;
    return (
      a.violations - b.violations ||
      topOfA.priority - topOfB.priority ||
      a.victims.length - b.victims.length ||
      sumOf(a) - sumOf(b) ||
      mostImportantFirst(topOfB, topOfA)
    );
  })[0];
}

/** Takes all lesser pods off the node, and then puts back each one that leaves enough room. */
export function tryOn(
  node: NodeInfo,
  placement: Placement,
  budgets: Budget[],
  doomed: ReadonlySet<string>,
): Candidate | undefined {
  const { snapshot, shape } = placement;
  const fits = () => placement.nodeScores.filter(node) === FITS && placement.again().filter(node) === FITS;
  return withoutLesser(snapshot, node, shape.priority, (lesser) => {
    if (!fits()) return undefined;
    const staying = lesser
      .filter(({ uid, state }) => state === "staying" && !doomed.has(uid))
      .sort(mostImportantFirst);
    // What a budget allows is spent on the least important, and the others get the first chance to stay.
    const guarded = overBudget(staying.toReversed(), budgets).reverse();
    const victims = [...new Set([...guarded, ...staying])].filter((pod) => {
      snapshot.addPod(pod);
      return !fits() && snapshot.removePod(pod.uid);
    });
    return {
      node,
      victims: victims.sort(mostImportantFirst),
      violations: overBudget(victims, budgets).length,
    };
  });
}

/** Runs `trial` while the node's pods below a priority are out of the snapshot. It is not run if there are none. */
export function withoutLesser<T>(
  snapshot: Snapshot,
  node: NodeInfo,
  priority: number,
  trial: (lesser: Resident[]) => T,
): T | undefined {
  const lesser = node.load.pods.filter((pod) => pod.priority < priority);
  if (lesser.length === 0) return undefined;
  for (const { uid } of lesser) snapshot.removePod(uid);
  try {
    return trial(lesser);
  } finally {
    for (const pod of lesser) if (!snapshot.pods.has(pod.uid)) snapshot.addPod(pod);
  }
}

export function mostImportantFirst(a: Resident, b: Resident): number {
  return b.priority - a.priority || a.createdAt - b.createdAt;
}

interface Budget {
  readonly covers: (pod: Resident) => boolean;
  readonly allowed: number;
}

function budgetsOf({ budgets, pods }: Snapshot, doomed: ReadonlySet<string>): Budget[] {
  const leaving = [...doomed]
    .flatMap((uid) => pods.get(uid) ?? [])
    .filter(({ state }) => state === "staying");
  return [...budgets.values()].flatMap(({ metadata, spec, status }: PodDisruptionBudget) => {
    if (!spec.selector) return [];
    const selector = requirementsOf(spec.selector);
    const covers = (pod: Resident) =>
      pod.namespace === metadata.namespace &&
      matchesLabels(selector, pod.labels) &&
      !Object.hasOwn(status.disruptedPods ?? {}, pod.name);
    return { covers, allowed: status.disruptionsAllowed - leaving.filter(covers).length };
  });
}

/** Those that, evicted in this order, would be one too many for some budget. */
function overBudget(pods: readonly Resident[], budgets: readonly Budget[]): Resident[] {
  const over = new Set(
    budgets.flatMap(({ covers, allowed }) => pods.filter(covers).slice(Math.max(allowed, 0))),
  );
  return pods.filter((pod) => over.has(pod));
}
