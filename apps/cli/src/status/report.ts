// From what was read to what it means. `-o json` prints a Report as it is.
import type { ServerStatus } from "@reddwarf/apiserver/server-status";
import { keyOf } from "@reddwarf/core";
import type { Facts } from "./gather";
import { leadersOf, nodesOf, podsOf, recentWarnings, unavailableWorkloads } from "./summaries";

/** A replica reports every second. */
const LAG_SECONDS_MAX = 5;

export type Report = ReturnType<typeof reportOf>;
type Parts = ReturnType<typeof partsOf>;

export function reportOf(facts: Facts, nowMs: number) {
  const parts = partsOf(facts, nowMs);
  const problems = [...controlPlaneProblems(facts, parts), ...workProblems(parts)];
  const unknown = [...new Map(facts.gaps.map((gap) => [gap.what, gap])).values()];
  const health = problems.length > 0 ? "Unhealthy" : unknown.length > 0 ? "Unknown" : "Healthy";
  return { health, problems, unknown, ...parts } as const;
}

function partsOf(facts: Facts, nowMs: number) {
  const { servers, leases, nodes, pods, warnings } = facts;
  const stores = servers.flatMap(({ status }) => status?.store ?? []);
  return {
    servers: servers.map(({ url, error, status }) => ({
      url,
      reachable: !error,
      version: status?.version,
      startedAt: status?.startedAt,
    })),
    store: stores.find(({ reachable }) => reachable) ?? stores.at(0),
    leaders: leases && leadersOf(leases, nowMs),
    nodes: nodes && nodesOf(nodes),
    pods: pods && podsOf(pods),
    unavailableWorkloads: unavailableWorkloads(facts),
    certificates: servers.flatMap(({ url, status }) =>
      (status?.certificates ?? []).map((certificate) => ({ server: url, ...certificate })),
    ),
    warnings: warnings && recentWarnings(warnings, nowMs),
  };
}

function* controlPlaneProblems({ servers }: Facts, { store, leaders = [], certificates }: Parts) {
  for (const { url, error, status } of servers) {
    if (error) yield error;
    if (status?.store.reachable === false) yield `${url} can't use Redis: pods run on, and requests get 503`;
  }
  if (store) yield* replicationProblems(store);
  for (const { daemon, holder, isLive } of leaders) {
    if (holder === undefined) yield `no ${daemon} has ever been elected: is one running?`;
    else if (!isLive) yield `no ${daemon} leads`;
  }
  for (const { server, name, notAfter, isDue } of certificates)
    if (isDue) yield `the certificate ${name} of ${server} ends at ${notAfter}, and has not been renewed`;
}

/** Redis still serves, but may not outlive the next failure. */
function* replicationProblems({ replicas = [], sentinels }: ServerStatus["store"]) {
  for (const { address, state, lagSeconds } of replicas) {
    if (state !== "online") yield `the Redis replica ${address} is not online, but in the state ${state}`;
    else if (lagSeconds > LAG_SECONDS_MAX)
      yield `the Redis replica ${address} has been silent for ${lagSeconds}s`;
  }
  if (!sentinels) return;
  if (replicas.length < sentinels.replicaCount)
    yield `Redis has ${replicas.length} of the ${sentinels.replicaCount} replicas that the Sentinels know`;
  for (const address of sentinels.silent) yield `the Sentinel ${address} doesn't answer`;
}

function* workProblems({ nodes, unavailableWorkloads = [] }: Parts) {
  for (const name of nodes?.notReady ?? []) yield `the node ${name} is not ready`;
  for (const { kind, available, wanted, ...ref } of unavailableWorkloads)
    yield `the ${kind} ${keyOf(ref)} has ${available} of ${wanted} pods available`;
}
