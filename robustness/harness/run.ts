import { setMaxListeners } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, type ClientConfig } from "@reddwarf/client";
import { ConfigMaps, Namespaces, Pods } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { CHECKS, violationsIn } from "../checks";
import { emptyHistory, type History } from "../checks/history";
import { Cluster, PODS_PER_NODE_MAX, type Setup } from "./cluster";
import { type FaultPlan, injectFaults } from "./faults";
import { Random } from "./random";
import { Site } from "./site";
import { TRAFFIC, TrafficClient, versionOf } from "./traffic";
import { watchLines, watchShared } from "./watchers";
import { podStateOf, WORK, Workloads } from "./workloads";

/** For `describeWith`. */
export const NEEDS = ["root", "redis-server", "redis-cli", "ip", "mount"];
const CLIENTS = ["c1", "c2", "c3", "c4"];
const CONVERGE_MS_MAX = 90_000;

export interface Run extends FaultPlan {
  readonly setup: Setup;
  readonly seed: string;
}

/** Resolves with the history if it passes every check. Otherwise it is kept, with each program's log. */
export async function runAndCheck(run: Run): Promise<History> {
  const directory = mkdtempSync(join(tmpdir(), `reddwarf-robustness-${run.setup}-`));
  const history = emptyHistory(PODS_PER_NODE_MAX);
  let isComplete = false;
  try {
    await record(run, history, directory);
    isComplete = true;
    const violations = violationsIn(history);
    if (Object.keys(violations).length > 0) throw new Error(JSON.stringify(violations, undefined, 2));
  } catch (error) {
    const file = join(directory, "history.json");
    writeFileSync(file, JSON.stringify({ timeOrigin: performance.timeOrigin, ...history }));
    const only = run.only ? ` ONLY='${run.only.source}'` : "";
    const advice = [
      `The same faults again: SETUP=${run.setup} SEED=${run.seed} FAULTS=${run.count}${only} pnpm test:robustness`,
      `The logs and the history are in ${directory}`,
      // Without its last list, the latest writes would seem lost.
      ...(isComplete ? [`The same checks again: HISTORY=${file} pnpm test:robustness`] : []),
    ];
    throw Object.assign(new Error([String(error), ...advice].join("\n")), { directory });
  }
  rmSync(directory, { recursive: true });
  return history;
}

async function record(run: Run, history: History, logDirectory: string): Promise<void> {
  const site = await Site.start(logDirectory);
  try {
    const cluster = await Cluster.start(site, run.setup, (crash) => history.crashes.push(crash));
    await exercise(cluster, run, history);
  } finally {
    await site.stop();
  }
}

async function exercise(cluster: Cluster, run: Run, history: History): Promise<void> {
  const { doors } = cluster;
  const random = new Random(run.seed);
  const client = new Client(failingOver(doors));
  const workloads = new Workloads(client);
  const [acting, watching] = [new AbortController(), new AbortController()];
  setMaxListeners(0, acting.signal, watching.signal);
  try {
    for (const { namespace: name } of [TRAFFIC, WORK])
      await client.create(Namespaces, { metadata: { name } });
    startWatchers(doors, history, random, watching.signal);
    const actors = [
      workloads.churn(random.fork("workloads"), acting.signal),
      ...CLIENTS.map((name) => new TrafficClient(name, history).run(doors, random.fork(name), acting.signal)),
    ];
    await injectFaults(cluster, run, random, history.faults);
    acting.abort();
    await Promise.all([...actors, cluster.started()]);
    await converge(workloads, doors, history);
  } finally {
    acting.abort();
    watching.abort();
    client.close();
  }
}

function startWatchers(
  doors: readonly ClientConfig[],
  history: History,
  random: Random,
  signal: AbortSignal,
) {
  const maps = { resource: ConfigMaps, scope: TRAFFIC, keep: versionOf, watches: history.watches };
  const pods = { resource: Pods, scope: WORK, keep: podStateOf, watches: history.podWatches };
  for (const [side, order] of Object.entries({ a: doors, b: doors.toReversed() })) {
    void watchLines(`lines-${side}`, doors, maps, random.fork(`lines-${side}`), signal);
    void watchShared(`socket-${side}`, failingOver(order), maps, signal);
  }
  void watchShared("pods", failingOver(doors), pods, signal);
}

/** What has not come right in time is left for the checks to tell. */
async function converge(
  workloads: Workloads,
  doors: readonly ClientConfig[],
  history: History,
): Promise<void> {
  await until(() => workloads.settle());
  await until(async () => {
    history.workloads.splice(0, Infinity, ...(await workloads.survey()));
    return CHECKS.workloadsConverge(history).length === 0;
  }, CONVERGE_MS_MAX).catch((error: unknown) => {
    if (history.workloads.length === 0) throw error;
  });
  const reader = new TrafficClient("last", history);
  for (const door of doors) await until(async () => (await reader.read(door)).outcome === "ok");
  await until(() => CHECKS.watchesCatchUp(history).length === 0).catch(() => undefined);
}

function failingOver([first, ...others]: readonly ClientConfig[]): ClientConfig {
  return { ...(first as ClientConfig), otherServers: others.map(({ server }) => server) };
}
