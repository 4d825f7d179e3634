import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ApiserverFlags, apiserverFlags } from "@reddwarf/apiserver/command";
import { startPrivateRedis } from "@reddwarf/apiserver/private-redis";
import {
  eventTtlFlag,
  loadBalancerFlag,
  nodeMonitorGracePeriodFlag,
  podCidrFlag,
  terminatedPodGcThresholdFlag,
} from "@reddwarf/controller/command";
import { Ipv4Range } from "@reddwarf/core";
import {
  type Command,
  daemonCommand,
  type DaemonContext,
  type DaemonFlags,
  defaultBrandFlag,
  ensureDataDir,
  flag,
  readJoined,
  refuseNodesDirectory,
  runDaemon,
  type RunningDaemon,
  UserError,
} from "@reddwarf/daemon";
import type { Dial } from "@reddwarf/node-agent";
import { type AgentFlags, agentFlags, nodeNameOf } from "@reddwarf/node-agent/command";
import type { Configuration } from "@reddwarf/scheduler/config";
import { lockCluster } from "./cluster-lock";
import { farewell, type StartedCluster, welcome } from "./messages";
import { joinTheHost } from "./own-network/inside";
import { isInOwnNetwork } from "./own-network/namespace";
import { runInOwnNetwork } from "./own-network/outside";
import { refuseUnreachableApi } from "./reach-api";
import { renumberNode } from "./renumber";
import { Stages } from "./stages";

export interface UpFlags extends DaemonFlags, ApiserverFlags, AgentFlags {
  readonly redisUrl?: string;
  readonly agent: boolean;
  readonly defaultBrand: string;
  readonly nodeMonitorGracePeriod: number;
  readonly eventTtl: number;
  readonly terminatedPodGcThreshold: number;
  readonly podCidr: Ipv4Range;
  readonly loadBalancer: "nodes" | "none";
  readonly ownNetwork?: boolean;
  readonly schedulerConfig?: string;
}

interface UpOptions extends UpFlags {
  /** A flag that was forgotten must not cost the pods their addresses. */
  readonly isPodCidrGiven: boolean;
  readonly dial: Dial | undefined;
  readonly configuration: Configuration | undefined;
}

/** On a private Redis no other `up` can be a candidate, and a stand-by would have no API to take over. */
const ONLY_UP = { identity: "reddwarf-up", leaseMs: 60_000 };

export function upCommand(): Command {
  const command = daemonCommand("up", "Run a whole cluster on this host", "warn");
  for (const option of [
    ...apiserverFlags(),
    ...agentFlags(),
    defaultBrandFlag(),
    nodeMonitorGracePeriodFlag(),
    eventTtlFlag(),
    terminatedPodGcThresholdFlag(),
    podCidrFlag(),
    loadBalancerFlag(),
    flag("--redis-url <url>", "use this Redis, not a private one in the data directory"),
    flag("--scheduler-config <file>", "a KubeSchedulerConfiguration: profiles, plugins and extenders"),
    flag("--no-agent", "run the control plane alone"),
    flag(
      "--own-network",
      "keep the cluster in a network namespace of its own, and show the host only the API",
    ),
  ]) {
    command.addOption(option);
  }
  return command.action(async (flags: UpFlags) => {
    if (Ipv4Range.parse(flags.serviceCidr)?.overlaps(flags.podCidr))
      throw new UserError(
        `--pod-cidr ${flags.podCidr.toString()} overlaps --service-cidr ${flags.serviceCidr}`,
      );
    if (flags.redisMinReplicas && !flags.redisUrl)
      throw new UserError("--redis-min-replicas needs --redis-url: the private Redis has no replicas");
    const joined = await readJoined(flags.dataDir);
    refuseNodesDirectory(flags.dataDir, joined);
    if (joined && !flags.redisUrl)
      throw new UserError(
        `${flags.dataDir} has joined a cluster's control plane: give that cluster's --redis-url`,
      );
    if (!flags.redisUrl) refuseMovedStore(flags.dataDir);
    const configuration = flags.schedulerConfig
      ? await loadSchedulerConfig(flags.schedulerConfig)
      : undefined;
    if (flags.ownNetwork && !isInOwnNetwork(flags.dataDir)) return runInOwnNetwork(flags);
    const dial = flags.ownNetwork ? joinTheHost() : undefined;
    const isPodCidrGiven = command.getOptionValueSource("podCidr") !== "default";
    const nodeName = nodeNameOf(command, joined);
    return runDaemon(flags, (context) =>
      up({ ...flags, nodeName, dial, isPodCidrGiven, configuration }, context),
    );
  });
}

/** An empty store under the same keys would have every node that calls stop its pods. */
function refuseMovedStore(dataDir: string): void {
  const has = (name: string) => existsSync(join(dataDir, name));
  if (has("known-servers") && !has("redis"))
    throw new UserError(
      `the cluster of ${dataDir} has its Redis elsewhere: give --redis-url, or run "reddwarf reset"`,
    );
}

async function loadSchedulerConfig(file: string): Promise<Configuration> {
  const loaded = await (await import("@reddwarf/scheduler/config")).loadConfiguration(file);
  const ignored = `${file}: clientConnection.kubeconfig: is ignored: this scheduler serves its own cluster`;
  return loaded.kubeconfig ? { ...loaded, warnings: [...loaded.warnings, ignored] } : loaded;
}

async function up(flags: UpOptions, context: DaemonContext): Promise<RunningDaemon> {
  await ensureDataDir(flags.dataDir);
  let isTakenDown = false;
  await lockCluster(flags.dataDir, () => {
    isTakenDown = true;
    process.kill(process.pid, "SIGTERM");
  });
  const stages = new Stages(context);
  const cluster = await startDaemons(flags, stages, context.signal).catch(async (error: unknown) => {
    await stages.stop();
    throw error;
  });
  console.log(welcome(cluster));
  return { stopped: stages.run().then(() => console.log(farewell(cluster, { isTakenDown }))) };
}

async function startDaemons(flags: UpOptions, stages: Stages, signal: AbortSignal): Promise<StartedCluster> {
  const { dataDir, defaultBrand, nodeMonitorGracePeriod: nodeMonitorGraceMs } = flags;
  // Redis loads its data while we load our code.
  const [redisUrl, { startApiserver }] = await Promise.all([
    flags.redisUrl ??
      stages.start("redis", (context) => startPrivateRedis(dataDir, context)).then(({ url }) => url),
    import("@reddwarf/apiserver"),
  ]);
  const { url, configs } = await stages.start("apiserver", (context) =>
    startApiserver({ ...flags, redisUrl }, context),
  );
  if (flags.advertiseAddress ?? flags.tlsCert) await refuseUnreachableApi(configs.admin, signal);
  if (flags.agent && flags.isPodCidrGiven) await renumberNode(flags.nodeName, flags.podCidr, configs.admin);
  const candidacy = flags.redisUrl ? {} : ONLY_UP;
  await stages.start("controller", async (context) => {
    const { startController } = await import("@reddwarf/controller");
    return startController(
      {
        config: configs.controller,
        candidacy,
        nodeMonitorGraceMs,
        eventTtlMs: flags.eventTtl,
        finishedPodsMax: flags.terminatedPodGcThreshold,
        defaultBrand,
        podCidr: flags.podCidr,
        loadBalancer: flags.loadBalancer,
      },
      context,
    );
  });
  await stages.start("scheduler", async (context) => {
    const { startScheduler } = await import("@reddwarf/scheduler");
    const { configuration } = flags;
    return startScheduler({ config: configs.scheduler, defaultBrand, configuration, candidacy }, context);
  });
  if (!flags.agent) return { dataDir, url };

  const node = await stages.start("agent", async (context) => {
    const { startAgent } = await import("@reddwarf/node-agent");
    // --port is the API's. The agent's own is chosen free.
    return startAgent({ ...flags, config: configs.agent, bind: undefined, port: undefined }, context);
  });
  return { dataDir, url, node };
}
