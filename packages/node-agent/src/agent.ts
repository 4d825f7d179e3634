import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { type ClientConfig, connect } from "@reddwarf/client";
import { DEFAULT_BRAND } from "@reddwarf/core";
import {
  type DaemonContext,
  measureCertificate,
  measureClientCertificate,
  measureQueues,
  type RunningDaemon,
  UserError,
} from "@reddwarf/daemon";
import type { AgentFlags } from "./flags";
import { claimAgentDirectory } from "./host/directory";
import { migrateFormat } from "./host/format";
import { clusterAuthority, nodeCredentials } from "./identity";
import type { Dial } from "./images/registry/dial";
import { addressChanged, nodeAddress } from "./node/address";
import { ApiServers } from "./node/api-servers";
import { surveyCluster } from "./node/cluster";
import { describeNode } from "./node/description";
import { keepNodeAlive } from "./node/heartbeat";
import { registerNode } from "./node/registration";
import { PodImages } from "./pods/images";
import { PodManager } from "./pods/manager";
import { podTally } from "./pods/tally";
import { openProvisions } from "./pods/provisions";
import { runProvisioner } from "./provisioner/provisioner";
import { automaticRuntime, RUNTIMES, type RuntimeName, runtimesUsedIn } from "./runtimes/registry";
import type { Runtime, RuntimeOptions } from "./runtimes/runtime";
import { AgentServer } from "./server/server";
import { keepCertificateSigned } from "./server/signed-certificate";

export interface AgentOptions extends AgentFlags {
  readonly config: ClientConfig;
  readonly dataDir: string;
  readonly defaultBrand: string;
  readonly bind?: string;
  readonly port?: number;
  readonly rotateServerCertificates?: boolean;
  /** How registries are reached, if not directly. */
  readonly dial?: Dial;
}

export interface RunningAgent extends RunningDaemon {
  readonly nodeName: string;
  readonly runtime: string;
  readonly brands: readonly string[];
}

/** Resolves once the node is registered and its pods are adopted. Stopping the agent leaves them running. */
export async function startAgent(options: AgentOptions, context: DaemonContext): Promise<RunningAgent> {
  const directory = await claimAgentDirectory(options.dataDir);
  const startAgain = () => startTerm(options, directory.path, context);
  const first = await migrateFormat(directory.path)
    .then(startAgain)
    .catch((error: unknown) => {
      directory.release();
      throw error;
    });
  async function run(): Promise<void> {
    await first.stopped;
    while (!context.signal.aborted) await (await startAgain().catch(ignoreIfStopped))?.stopped;
  }
  function ignoreIfStopped(error: unknown): undefined {
    if (!context.signal.aborted) throw error;
  }
  return { ...first, stopped: run().finally(directory.release) };
}

/** Much is built on the node's address and serving certificate, so when either is outdated all begins afresh. */
async function startTerm(
  options: AgentOptions,
  directory: string,
  context: DaemonContext,
): Promise<RunningAgent> {
  const term = new AbortController();
  const signal = AbortSignal.any([context.signal, term.signal]);
  setMaxListeners(0, signal);
  const outdate = (cause: string) => {
    if (!signal.aborted) context.logger.warn(`${cause}; the agent starts afresh, and its pods run on`);
    term.abort();
  };
  return start(options, directory, { ...context, signal }, outdate).catch((error: unknown) => {
    term.abort();
    throw error;
  });
}

async function start(
  options: AgentOptions,
  directory: string,
  context: DaemonContext,
  outdate: (cause: string) => void,
): Promise<RunningAgent> {
  const { nodeName, podNetwork } = options;
  const { logger, metrics, signal } = context;
  const runtimeName = options.runtime === "auto" ? automaticRuntime() : options.runtime;
  const runtime = await RUNTIMES[runtimeName]({
    ...options,
    directory: join(directory, runtimeName),
    logger,
    signal,
  });
  const brands = offeredBrands(options, runtime);
  await refuseOtherRuntimesPods(runtimeName, { directory, logger, signal });

  const servers = await ApiServers.open(options.config, directory, context);
  const config = await nodeCredentials(servers.live.current, { nodeName, directory }, context);
  const api = connect(config, { source: { component: "reddwarf-agent", host: nodeName }, logger, signal });
  void servers.follow(api);
  const cluster = await surveyCluster(nodeName, api);
  if (options.rotateServerCertificates && !cluster.isForeign) {
    throw new UserError(
      "--rotate-server-certificates is for other clusters: Reddwarf trusts the certificate that the Node publishes",
    );
  }
  const address = await nodeAddress(config, options.bind);
  const server = await AgentServer.listen(
    {
      directory,
      nodeName,
      host: options.bind ?? address,
      port: options.port ?? 0,
      clientCa: clusterAuthority(config),
      client: api.client,
      onServerMoved: (url) => servers.learn([url]),
    },
    context,
  );
  if (options.rotateServerCertificates)
    void keepCertificateSigned({ nodeName, address, directory, server, client: api.client }, context);
  const node = await describeNode({ ...options, directory, runtime, brands, address, server, cluster });
  await registerNode(node, api);
  const tally = podTally(metrics);
  const images = new PodImages(options, { directory, runtime }, api, tally);
  const heartbeat = keepNodeAlive(node, images, api);

  const pods = await PodManager.start({
    ...api,
    tally,
    directory,
    runtime,
    node: { ...node, defaultBrand: options.defaultBrand, podMaxPids: options.podMaxPids },
    images,
    provisions: await openProvisions(
      { directory, runtime, logger },
      { ...api, node, cluster, podNetwork, dns: options, server: config.server },
    ),
  });
  server.serve(pods);
  const provisioner = runProvisioner(
    { directory, runtime, logger },
    { ...api, ...measureQueues(context), node },
  );
  metrics.gauge("reddwarf_agent_pods", "Pods that this agent looks after.", () => pods.size);
  metrics.add(...api.watchSet.metrics("reddwarf_agent"));
  measureCertificate(metrics, "agent", () => server.certificate);
  measureClientCertificate(metrics, "agent-client", config);
  logger.info({ node: nodeName, runtime: runtimeName, brands, port: server.port }, "the node is ready");

  void addressChanged(address, { config, bind: options.bind }, signal).then(() =>
    outdate("the host's address has changed"),
  );
  void server.certificateDue().then(() => outdate("the agent's serving certificate is due"));

  const stopped = Promise.all([heartbeat, pods.stopped, provisioner, server.stopped]).then(() => undefined);
  return { nodeName, runtime: runtimeName, brands, stopped };
}

/** They would run on unseen, beside their second copies. */
async function refuseOtherRuntimesPods(chosen: RuntimeName, options: RuntimeOptions): Promise<void> {
  for (const name of runtimesUsedIn(options.directory).filter((used) => used !== chosen)) {
    const other = await RUNTIMES[name]({ ...options, directory: join(options.directory, name) });
    if ((await other.recover()).length === 0) continue;
    throw new UserError(
      `pods of the ${name} runtime are still here: run "reddwarf down", or give --runtime ${name}`,
    );
  }
}

function offeredBrands({ supportedBrands, defaultBrand }: AgentOptions, runtime: Runtime): readonly string[] {
  const { name, brands: possible } = runtime;
  if (possible === "any") return supportedBrands ?? [...new Set([DEFAULT_BRAND, defaultBrand])];
  const impossible = supportedBrands?.find((brand) => !possible.includes(brand));
  if (!impossible) return supportedBrands ?? possible;
  const advice = runtime.brandAdvice ? `. ${runtime.brandAdvice}` : "";
  throw new UserError(
    `the ${name} runtime can't run the brand ${impossible}; it runs ${possible.join(", ")}${advice}`,
  );
}
