import {
  findCondition,
  isConditionTrue,
  LEASE_RENEWAL_MS,
  type Node,
  type NodeCondition,
  type Taint,
  TAINT_NOT_READY,
  TAINT_UNREACHABLE,
  TAINT_UNSCHEDULABLE,
  withCondition,
} from "@reddwarf/core";

/** The taint that keeps new pods off a node while it has a condition. */
export const CONDITION_TAINTS = {
  MemoryPressure: "node.kubernetes.io/memory-pressure",
  DiskPressure: "node.kubernetes.io/disk-pressure",
  PIDPressure: "node.kubernetes.io/pid-pressure",
  NetworkUnavailable: "node.kubernetes.io/network-unavailable",
};
const RENEWALS_PER_GRACE = 4;
const AGENT_CONDITIONS = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];

export const readinessOf = (node: Node) => findCondition(node.status.conditions, "Ready")?.status;

/** Whether the node was found silent, and its pods were given up. */
export function isLost({ spec }: Node): boolean {
  return spec.taints?.some(({ key, effect }) => key === TAINT_UNREACHABLE && effect === "NoExecute") ?? false;
}

/** Agents renew often enough for the usual grace period. A shorter one has to be made known to them. */
export function renewalPeriodFor(graceMs: number): string | undefined {
  const periodMs = Math.ceil(graceMs / RENEWALS_PER_GRACE);
  return periodMs < LEASE_RENEWAL_MS ? `${periodMs}ms` : undefined;
}

/** The conditions of a node whose agent no longer reports. */
export function silentConditions({ status }: Node, now: string): NodeCondition[] {
  return AGENT_CONDITIONS.reduce((conditions, type) => {
    const known = findCondition(conditions, type);
    if (!known && type !== "Ready") return conditions;
    const why = known
      ? { reason: "NodeStatusUnknown", message: "The node's agent stopped reporting." }
      : { reason: "NodeStatusNeverUpdated", message: "The node's agent never reported." };
    return withCondition(conditions, { ...known, type, status: "Unknown", ...why }, now);
  }, status.conditions ?? []);
}

/** The node's taints, with those that mirror its conditions put right. Others' taints stay as they are. */
export function taintsFor(node: Node, givesUp: boolean, now: string): Taint[] {
  const readiness = readinessOf(node);
  const rules: [key: string, effect: Taint["effect"], isWanted: boolean][] = [
    [TAINT_UNREACHABLE, "NoSchedule", readiness === "Unknown"],
    [TAINT_UNREACHABLE, "NoExecute", readiness === "Unknown" && (givesUp || isLost(node))],
    [TAINT_NOT_READY, "NoSchedule", readiness === "False"],
    [TAINT_NOT_READY, "NoExecute", readiness === "False"],
    [TAINT_UNSCHEDULABLE, "NoSchedule", node.spec.unschedulable === true],
  ];
  for (const [type, key] of Object.entries(CONDITION_TAINTS)) {
    rules.push([key, "NoSchedule", isConditionTrue(node.status.conditions, type)]);
  }
  return rules.reduce((taints, [key, effect, isWanted]) => {
    const isIt = (taint: Taint) => taint.key === key && taint.effect === effect;
    if (!isWanted) return taints.filter((taint) => !isIt(taint));
    return taints.some(isIt) ? taints : [...taints, { key, effect, timeAdded: now }];
  }, node.spec.taints ?? []);
}
