import { type ClientConfig, connect, EventRecorder } from "@reddwarf/client";
import { DEFAULT_SCHEDULER_NAME, Namespaces, Nodes } from "@reddwarf/core";
import {
  type Candidacy,
  type DaemonContext,
  measureClientCertificate,
  type RunningDaemon,
  startWhenElected,
} from "@reddwarf/daemon";
import { Binder, offersBatches } from "./binder";
import { Classes } from "./classes/classes";
import { followClasses } from "./classes/source";
import { type Configuration, defaultConfiguration } from "./config/configuration";
import { electionFor } from "./election";
import { Extenders } from "./extenders/extenders";
import { feedPods } from "./pod-feed";
import { Evictor } from "./preemption/evictor";
import { Reporter } from "./reporter";
import { Scheduler } from "./scheduler";
import { SOURCES } from "./snapshot/sources";
import { trimNode } from "./snapshot/trim";

const LEAN = { dropsManagedFields: true };

export interface SchedulerOptions {
  readonly config: ClientConfig;
  readonly defaultBrand: string;
  /** Without a `configuration`, the name of its one profile. */
  readonly schedulerName?: string;
  readonly configuration?: Configuration;
  readonly candidacy?: Candidacy;
  /** Where SchedulingClasses are served, if not in their own group. */
  readonly apiGroup?: string;
}

/** Resolves once it has seen the cluster, or stands by behind another. */
export function startScheduler(options: SchedulerOptions, context: DaemonContext): Promise<RunningDaemon> {
  const { config, schedulerName = DEFAULT_SCHEDULER_NAME, candidacy = false } = options;
  const configuration = options.configuration ?? defaultConfiguration(schedulerName);
  for (const warning of configuration.warnings) context.logger.warn(warning);
  const election = { config, ...electionFor(configuration, candidacy) };
  return startWhenElected(election, context, (term) => startTerm(options, configuration, term));
}

async function startTerm(
  { config, defaultBrand, apiGroup }: SchedulerOptions,
  { profiles, extenders: configs }: Configuration,
  { logger, metrics, signal }: DaemonContext,
): Promise<RunningDaemon> {
  const schedulerName = profiles[0]?.name ?? DEFAULT_SCHEDULER_NAME;
  const eventSource = { component: schedulerName };
  const context = connect(config, { source: eventSource, logger, signal });
  const needsWholeNodes = configs.some(({ nodeCacheCapable }) => !nodeCacheCapable);
  const nodes = needsWholeNodes
    ? context.watchSet.watch(Nodes)
    : context.watchSet.watchTrimmed(Nodes, {}, trimNode, LEAN);
  const others = SOURCES.map((source) => ({
    source,
    watch: context.watchSet.watchTrimmed(source.resource, {}, (object) => source.trim(object), LEAN),
  }));
  const watches = [nodes, ...others.map(({ watch }) => watch)];
  const classes = new Classes(configs.map(({ name }) => name));
  const [inBatches] = await Promise.all([
    offersBatches(context.client),
    followClasses(context, classes, apiGroup),
    ...watches.map(({ synced }) => synced),
  ]);

  const binder = new Binder(context, inBatches);
  const node = (name: string) => nodes.cache.get(name);
  const extenders =
    configs.length > 0 ? new Extenders(configs, classes, binder, { ...context, node }) : undefined;
  extenders?.publish(metrics);
  // Warnings get a recorder of their own, so that a flood of good news can't crowd them out.
  const warnings = new EventRecorder(eventSource, context);
  const reporter = new Reporter(context, warnings, (uid) => scheduler.unboundPod(uid), metrics);
  const scheduler: Scheduler = new Scheduler({
    profiles,
    classes,
    defaultBrand,
    client: context.client,
    extenders,
    binder: extenders ?? binder,
    evictor: new Evictor(context.client, warnings),
    reporter,
    signal,
  });
  for (const { source, watch } of others) watch.subscribe((event) => scheduler.onOther(source, event));
  const namespaces = others.find(({ source }) => source.resource === Namespaces)?.watch;
  namespaces?.subscribe(({ type, object: { metadata } }) =>
    classes.setNamespace(type === "DELETED" ? { name: metadata.name } : metadata),
  );
  nodes.subscribe((event) => scheduler.onNode(event));
  // Pods come last, since the first that is seen may be placed at once.
  const pods = feedPods(context, scheduler);
  await pods.synced;

  measureClientCertificate(metrics, "scheduler", config);
  metrics.add(...context.watchSet.metrics("reddwarf_scheduler"));
  metrics.gauge(
    "reddwarf_scheduler_pending_pods",
    "Pods that wait for a node.",
    () => scheduler.pendingCount,
  );
  if (!signal.aborted) logger.info({ schedulerName, nodes: nodes.cache.size }, "scheduling pods");
  return { stopped: Promise.all([pods, ...watches].map(({ stopped }) => stopped)).then(() => undefined) };
}
