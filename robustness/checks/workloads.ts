import { type Check, groupBy, type PodState } from "./history";

export const noPodBoundTwice: Check = ({ podWatches }) => {
  const seen = podWatches.flatMap(({ listed, events }): PodState[] => [...listed, ...events]);
  const inOrder = seen.toSorted((a, b) => a.revision - b.revision);
  return [...groupBy(inOrder, ({ key }) => key)].flatMap(([pod, states]) => {
    const moved = states.findIndex(({ node }, at) => (states[at - 1]?.node ?? node) !== node);
    if (moved < 0) return [];
    return `pod ${pod} went from ${String(states[moved - 1]?.node)} to ${states[moved]?.node ?? "no node"}`;
  });
};

export const noNodeOverfilled: Check = ({ podWatches, podsPerNodeMax }) =>
  podWatches.flatMap(({ listed, events }) => {
    const nodeOf = new Map<string, string>();
    return [...listed.map((pod) => ({ ...pod, type: "ADDED" })), ...events].flatMap((pod) => {
      const wasThere = nodeOf.delete(pod.key);
      if (pod.type === "DELETED" || pod.hasEnded || !pod.node) return [];
      nodeOf.set(pod.key, pod.node);
      const count = [...nodeOf.values()].filter((node) => node === pod.node).length;
      return !wasThere && count > podsPerNodeMax ? `${pod.node} has ${count} pods at ${pod.revision}` : [];
    });
  });

export const workloadsConverge: Check = ({ workloads }) =>
  workloads.flatMap(({ name, wanted, done, reported, strays }) =>
    done === wanted && reported === wanted && strays === 0
      ? []
      : `${name} wants ${wanted} pods, has ${done} and ${strays} others, and reports ${reported}`,
  );

export const noDaemonCrashes: Check = ({ crashes }) => crashes;
