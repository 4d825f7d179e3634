import { isIPv4 } from "node:net";
import { type ClientConfig, loadKubeconfig } from "@reddwarf/client";
import { Namespaces } from "@reddwarf/core";
import { Bench, type Workload } from "./bench";
import type { Options } from "./options";
import { residentMiB } from "./processes";
import { asJson, asText } from "./report/table";
import { deployment } from "./workloads/deployment";
import { fanout } from "./workloads/fanout";
import { hard } from "./workloads/hard";
import { idle } from "./workloads/idle";
import { latency } from "./workloads/latency";
import { scale } from "./workloads/scale";
import { schedule } from "./workloads/schedule";
import { write } from "./workloads/write";

const USUAL = { write, fanout, schedule, latency, deployment };
/** They bring their own nodes, and say more of memory themselves. */
const SOLITARY = { scale, idle };
const WORKLOADS = new Map<string, Workload>(Object.entries({ ...USUAL, hard, ...SOLITARY }));

/** Prints the figures that it has got, and cleans up, also after a failure or Ctrl-C. */
export async function runWorkloads(options: Options): Promise<void> {
  const workloads = choose(options.words);
  const config = await configOf(options);
  const stopping = new AbortController();
  const bench = new Bench(config, options, stopping);
  // The server must be there before there is anything to clean up.
  await bench.client.get(Namespaces, { name: "default" });
  // Not `once`: Ctrl-C may come twice, from the terminal and by way of pnpm.
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stopping.abort(new Error("interrupted")));

  const { figures } = bench;
  if (options.startMs) figures.startMs = options.startMs;
  const measuresMemory = options.pids.length > 0 && !options.words.some((word) => word in SOLITARY);
  try {
    if (measuresMemory) figures.memoryBeforeMiB = residentMiB(options.pids);
    for (const [name, workload] of workloads) {
      console.error(name);
      await workload(bench);
      await bench.hangUp();
    }
    if (measuresMemory) figures.memoryAfterMiB = residentMiB(options.pids);
  } catch (error) {
    // Told now, since the cleaning may take long, or fail as well.
    console.error(`bench: ${((stopping.signal.reason ?? error) as Error).message}`);
    process.exitCode = 1;
  }
  stopping.abort();
  console.log(options.json ? asJson(figures) : asText(figures));
  if (options.keep) return;
  console.error(`removing the namespaces and nodes ${bench.run}-*`);
  await bench.cleanUp();
}

function choose(words: readonly string[]): [string, Workload][] {
  if (words.length === 0) return Object.entries(USUAL);
  return words.map((word) => {
    const workload = WORKLOADS.get(word);
    if (!workload) throw new Error(`there is no workload ${word}, but ${[...WORKLOADS.keys()].join(", ")}`);
    if (word in SOLITARY && words.length > 1) throw new Error(`${word} must run alone`);
    return [word, workload];
  });
}

async function configOf({ kubeconfig, allowsRemote }: Options): Promise<ClientConfig> {
  if (!kubeconfig) throw new Error("give --kubeconfig, or set KUBECONFIG");
  const config = await loadKubeconfig(kubeconfig);
  const remote = [config.server, ...(config.otherServers ?? [])].find((server) => !isLoopback(server));
  if (remote && !allowsRemote)
    throw new Error(
      `${remote} is not on loopback, and this loads it heavily: give --allow-remote if you mean to`,
    );
  return config;
}

function isLoopback(server: string): boolean {
  const { hostname } = new URL(server);
  return isIPv4(hostname) ? hostname.startsWith("127.") : ["localhost", "[::1]"].includes(hostname);
}
