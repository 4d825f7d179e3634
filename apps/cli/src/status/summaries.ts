import {
  type ApiObject,
  brandsOfNode,
  type Event,
  findCondition,
  isPodFinished,
  isPodReady,
  keyOf,
  type Lease,
  type Node,
  type Pod,
} from "@reddwarf/core";
import type { Facts } from "./gather";

const LEASES = { scheduler: "kube-scheduler", controller: "reddwarf-controller" };
const WARNINGS_MAX = 5;
const RECENT_MS = 15 * 60_000;
/** This host's clock may be ahead of a leader's. */
const CLOCK_SLACK_MS = 15_000;

/** The most frequent first. */
function tally(names: readonly string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries([...counts].sort(([, a], [, b]) => b - a));
}

export function leadersOf(leases: readonly Lease[], nowMs: number) {
  return Object.entries(LEASES).map(([daemon, lease]) => {
    const spec = leases.find(({ metadata }) => metadata.name === lease)?.spec;
    const endMs = Date.parse(spec?.renewTime ?? "") + (spec?.leaseDurationSeconds ?? 0) * 1000;
    const holder = spec && (spec.holderIdentity ?? "");
    return { daemon, holder, isLive: Boolean(holder) && nowMs < endMs + CLOCK_SLACK_MS };
  });
}

export function nodesOf(nodes: readonly Node[]) {
  const isReady = ({ status }: Node) => findCondition(status.conditions, "Ready")?.status === "True";
  const namesOf = (some: readonly Node[]) => some.map(({ metadata }) => metadata.name);
  const ready = nodes.filter(isReady);
  return {
    ready: ready.length,
    notReady: namesOf(nodes.filter((node) => !isReady(node))),
    cordoned: namesOf(nodes.filter(({ spec }) => spec.unschedulable)),
    readyByBrand: tally(ready.flatMap(({ metadata }) => brandsOfNode(metadata.labels) ?? ["any"])),
  };
}

export function podsOf(pods: readonly Pod[]): Record<string, number> {
  return tally(pods.map(stateOf));
}

function stateOf(pod: Pod): string {
  const { phase = "Pending", initContainerStatuses = [], containerStatuses = [] } = pod.status;
  if (isPodFinished(pod)) return phase;
  if (pod.metadata.deletionTimestamp) return "Terminating";
  if (!pod.spec.nodeName) return "Unscheduled";
  if (isPodReady(pod)) return "Running";
  const waiting = [...initContainerStatuses, ...containerStatuses].find(({ state }) => state?.waiting);
  return waiting?.state?.waiting?.reason ?? (phase === "Running" ? "NotReady" : phase);
}

/** Those that lack more pods than a rolling update takes away. */
export function unavailableWorkloads({ deployments, statefulSets, daemonSets }: Facts) {
  if (!deployments && !statefulSets && !daemonSets) return undefined;
  const row = (kind: string, { metadata: { namespace, name } }: ApiObject, available = 0, wanted = 0) =>
    available < wanted ? [{ kind, namespace, name, available, wanted }] : [];
  const isRolling = (available = 0, updated = 0, wanted = 0) =>
    available > 0 && available === wanted - 1 && updated < wanted;
  return [
    ...(deployments ?? []).flatMap((each) => {
      const { conditions, availableReplicas } = each.status;
      const isAvailable = availableReplicas && findCondition(conditions, "Available")?.status === "True";
      return isAvailable ? [] : row("Deployment", each, availableReplicas, each.spec.replicas);
    }),
    ...(statefulSets ?? []).flatMap((each) => {
      const { availableReplicas: available, updatedReplicas: updated } = each.status;
      const { replicas } = each.spec;
      return isRolling(available, updated, replicas) ? [] : row("StatefulSet", each, available, replicas);
    }),
    ...(daemonSets ?? []).flatMap((each) => {
      const { numberAvailable, updatedNumberScheduled, desiredNumberScheduled: wanted } = each.status;
      return isRolling(numberAvailable, updatedNumberScheduled, wanted)
        ? []
        : row("DaemonSet", each, numberAvailable, wanted);
    }),
  ];
}

/** The newest first. */
export function recentWarnings(events: readonly Event[], nowMs: number) {
  return events
    .map(({ involvedObject: { kind = "", namespace, name = "" }, reason = "", message = "", ...event }) => ({
      lastSeen:
        event.series?.lastObservedTime ??
        event.lastTimestamp ??
        event.eventTime ??
        event.metadata.creationTimestamp,
      object: `${kind} ${keyOf({ namespace, name })}`,
      reason,
      message,
    }))
    .filter(({ lastSeen }) => nowMs - Date.parse(lastSeen) < RECENT_MS)
    .sort((a, b) => Date.parse(b.lastSeen) - Date.parse(a.lastSeen))
    .slice(0, WARNINGS_MAX);
}
