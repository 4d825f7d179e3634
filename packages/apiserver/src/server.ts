import type { RequestListener } from "node:http";
import { join } from "node:path";
import {
  type DaemonContext,
  ensureDataDir,
  httpsUrl,
  KnownServers,
  measureCertificate,
  readJoined,
  refuseNodesDirectory,
  type RunningDaemon,
} from "@reddwarf/daemon";
import { Hooks } from "./admission/hooks/hooks";
import { admissionPlugins } from "./admission/plugins";
import { Aggregator } from "./aggregation/aggregator";
import { FRONT_PROXY_NAME } from "./aggregation/authentication";
import { Registrar } from "./aggregation/registrar";
import type { AuditLog } from "./audit/audit-log";
import { auditLogFor } from "./audit/flags";
import { assembleAuth } from "./auth/assemble";
import { Authorizer } from "./auth/authorizer";
import { Signer } from "./auth/certificates/signer";
import { type ApiserverFlags, LIMITS } from "./command";
import { Cleaner } from "./custom/cleaner";
import { CustomKinds } from "./custom/registry";
import { Past } from "./history/past";
import { isRemembered } from "./history/policy";
import { Allowances } from "./http/allowances";
import { Catalog } from "./http/catalog";
import { Connections } from "./http/connections";
import { FrontDoor } from "./http/front-door";
import { Listener } from "./http/listener";
import { Router } from "./http/router";
import { receive } from "./join/reception";
import { sweepJoinTokens } from "./join/sweep";
import { BUILT_IN_KINDS } from "./kinds/built-in";
import { traitsOf } from "./kinds/traits";
import { AgentConnector } from "./rest/agent-connector";
import { allEndpoints } from "./rest/endpoints";
import type { Services } from "./rest/services";
import { ApiEndpoints } from "./setup/api-endpoints";
import { Credentials } from "./setup/credentials";
import { currentIdentity } from "./setup/identity";
import { shareKeys } from "./setup/keys-lock";
import type { ClientConfigs } from "./setup/kubeconfigs";
import { seed } from "./setup/seed";
import { Upkeep } from "./setup/upkeep";
import { connectStore } from "./store/connect";
import { measureStore } from "./store/meter";
import { RedisHistoryReader } from "./store/redis/history-reader";
import type { RedisBackend } from "./store/redis/redis-backend";
import { SealedBackend, unsealedHistory } from "./store/sealing/sealed-backend";
import { Store } from "./store/store";

export type ApiserverOptions = ApiserverFlags & { readonly redisUrl: string };

export interface RunningApiserver extends RunningDaemon {
  readonly url: string;
  /** What the kubeconfigs in the data directory say. */
  readonly configs: ClientConfigs;
}

/** Resolves once the API is served and the kubeconfigs are written. */
export async function startApiserver(
  options: ApiserverOptions,
  context: DaemonContext,
): Promise<RunningApiserver> {
  refuseNodesDirectory(options.dataDir, await readJoined(options.dataDir));
  const release = await shareKeys(options.dataDir);
  const server = await start(options, context).catch((error: unknown) => {
    release();
    throw error;
  });
  return { ...server, stopped: server.stopped.finally(release) };
}

async function start(options: ApiserverOptions, context: DaemonContext): Promise<RunningApiserver> {
  const { logger, metrics } = context;
  const auditLog = await auditLogFor(options, context);
  const { store, past, redis } = await openStore(options, context);
  measureStore(store, metrics);
  const authorizer = new Authorizer(store);
  const hooks = new Hooks({
    store,
    authorizer,
    logger,
    metrics,
    customEndpoints: () => customKinds.endpoints(),
    maxRequestsInflight: options.maxRequestsInflight,
  });
  const services: Services = {
    store,
    past,
    authorizer,
    admission: admissionPlugins(store, authorizer, hooks),
    hooks,
    allocation: { serviceCidr: options.serviceCidr, isClaimed: (key) => store.isClaimed(key) },
  };
  const customKinds: CustomKinds = new CustomKinds(services);

  // The store outlives the signal, so that the requests in flight can finish.
  const closeStore = new AbortController();
  const following = store.run(closeStore.signal, () => {
    seed(services, BUILT_IN_KINDS, options.port).catch((err: unknown) =>
      logger.error({ err }, "could not create the system's objects"),
    );
  });
  try {
    await seed(services, BUILT_IN_KINDS, options.port);
    const { listener, url, configs, published } = await serve(
      options,
      { services, customKinds, redis, auditLog },
      context,
    );
    logger.info({ url, kubeconfig: join(options.dataDir, "kubeconfig") }, "serving the API");
    const stopped = Promise.race([published.run(context), following]).finally(async () => {
      await listener.close();
      closeStore.abort();
      await auditLog?.flushed();
    });
    return { url, configs, stopped };
  } catch (error) {
    closeStore.abort();
    throw error;
  }
}

async function openStore(options: ApiserverOptions, { logger }: DaemonContext) {
  const { watchLogBytes: logBytesMax, historyMaxBytes = 0, historyRetention: retentionMs = 0 } = options;
  const { backend, vault } = await connectStore(options, logger);
  try {
    const store = await Store.open(
      new SealedBackend(backend, vault),
      { logBytesMax, traitsOf, isRemembered },
      logger,
    );
    const history = unsealedHistory(new RedisHistoryReader(backend), vault);
    return {
      store,
      redis: backend,
      past: new Past(store, history, { isOn: historyMaxBytes > 0, retentionMs, traitsOf }),
    };
  } catch (error) {
    backend.close();
    throw error;
  }
}

interface Served {
  readonly services: Services;
  readonly customKinds: CustomKinds;
  readonly redis: RedisBackend;
  readonly auditLog: AuditLog | undefined;
}

async function serve(
  options: ApiserverOptions,
  { services, customKinds, redis, auditLog }: Served,
  context: DaemonContext,
) {
  const { dataDir, certificateLifetime } = options;
  await ensureDataDir(join(dataDir, "pki"));
  const credentials = await Credentials.open(dataDir, "ca", certificateLifetime);
  const [identity, auth, frontProxy, known] = await Promise.all([
    currentIdentity(options, credentials),
    assembleAuth(services, credentials, options.tokenAuthFile),
    // An authority of its own, or any client of the cluster could claim an identity before an aggregated server.
    Credentials.open(dataDir, "front-proxy-ca", certificateLifetime),
    KnownServers.open(dataDir),
  ]);

  const agents = new AgentConnector(identity.towardsAgents);
  const endpoints = [...allEndpoints(services, BUILT_IN_KINDS, agents), ...auth.endpoints];
  const aggregator = new Aggregator(services.store, () =>
    frontProxy.client(FRONT_PROXY_NAME, FRONT_PROXY_NAME, []),
  );
  const catalog = new Catalog(endpoints, customKinds, services.store, aggregator);
  const limits = { ...LIMITS, ...options };
  const connections = new Connections(limits.maxConnections, context.metrics);
  const certificates = {
    ca: () => credentials.authority.cert,
    "front-proxy-ca": () => frontProxy.authority.cert,
    apiserver: () => upkeep.identity.serving.cert,
    "apiserver-client": () => upkeep.identity.towardsAgents.cert,
  };
  const peers = () => published.others.map(({ ip, port }) => httpsUrl(ip, port));
  let app: Promise<RequestListener> | undefined;
  const frontDoor = new FrontDoor(
    {
      gate: auth.gate,
      aggregator,
      router: new Router(endpoints, (url, verb) => (request) => customKinds.serve(url, verb, request)),
      listChanges: async (user, query, signal) =>
        (await import("./history/changes")).listChanges(services, user, query, signal),
      signIn: async (exchange, pass) =>
        (await import("./dashboard/sign-in")).serveSignIn(auth.sessions, exchange, pass),
      receiveHost: (exchange) =>
        receive(exchange, {
          ...context,
          services,
          credentials,
          options,
          ca: upkeep.identity.ca,
          servers: known.urls,
        }),
      otherPaths: () =>
        (app ??= import("./http/app").then(({ createApp }) =>
          createApp(
            catalog,
            auth.documents,
            { store: services.store, redis, peers, certificates },
            context,
            options.uiDir,
          ),
        )),
      allowances: new Allowances(limits, context.metrics),
      connections,
      auditLog,
      stallMsMax: limits.slowClientTimeout,
    },
    context,
  );
  const clientCa = credentials.authority.cert;
  const listener = await Listener.open(
    {
      host: options.bind,
      port: options.port,
      identity: identity.serving,
      clientCa,
      connections,
      slowMsMax: limits.slowClientTimeout,
    },
    frontDoor.handle,
  );

  void new Signer(services, credentials).run(context);
  void sweepJoinTokens(services, context);
  void auth.sessions.run(context);
  void new Cleaner(services, customKinds).run(context);

  const published = new ApiEndpoints(services);
  const registrar = new Registrar(services, aggregator, endpoints, {
    client: clientCa,
    frontProxy: frontProxy.authority.cert,
  });
  const parts = { flags: options, credentials, store: services.store, listener, agents, published, known };
  const upkeep: Upkeep = new Upkeep(parts, identity, context);
  for (const [name, read] of Object.entries(certificates)) measureCertificate(context.metrics, name, read);
  // What fails here is tried again, and logged, by `run`.
  await registrar.register().catch(() => undefined);
  void registrar.run(context);

  const configs = await upkeep.start();
  return { listener, published, url: configs.admin.server, configs };
}
