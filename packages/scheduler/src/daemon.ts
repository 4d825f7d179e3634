import { type ClientConfig, connect, EventRecorder } from "@reddwarf/client";
import { DEFAULT_SCHEDULER_NAME, Nodes, Pods } from "@reddwarf/core";
import type { DaemonContext, RunningDaemon } from "@reddwarf/daemon";
import { Binder, offersBatches } from "./binder";
import { Evictor } from "./preemption/evictor";
import { profileOf } from "./profile";
import { Reporter } from "./reporter";
import { Scheduler } from "./scheduler";
import { SOURCES } from "./snapshot/sources";
import { trimNode, trimPod, UNFINISHED_PODS } from "./snapshot/trim";

export interface SchedulerOptions {
  readonly config: ClientConfig;
  readonly defaultBrand: string;
  readonly schedulerName?: string;
}

export async function startScheduler(
  { config, defaultBrand, schedulerName = DEFAULT_SCHEDULER_NAME }: SchedulerOptions,
  { logger, metrics, signal }: DaemonContext,
): Promise<RunningDaemon> {
  const eventSource = { component: schedulerName };
  const context = connect(config, { source: eventSource, logger, signal });
  const nodes = context.watchSet.watchTrimmed(Nodes, {}, trimNode);
  const pods = context.watchSet.watchTrimmed(Pods, UNFINISHED_PODS, trimPod);
  const others = SOURCES.map((source) => ({
    source,
    watch: context.watchSet.watchTrimmed(source.resource, {}, (object) => source.trim(object)),
  }));
  const watches = [nodes, pods, ...others.map(({ watch }) => watch)];
  const [inBatches] = await Promise.all([
    offersBatches(context.client),
    ...watches.map(({ synced }) => synced),
  ]);

  const binder = new Binder(context, inBatches);
  // Warnings get a recorder of their own, so that a flood of good news can't crowd them out.
  const warnings = new EventRecorder(eventSource, context);
  const reporter = new Reporter(context, warnings, pods.cache, metrics);
  const scheduler = new Scheduler({
    profiles: [profileOf(schedulerName)],
    defaultBrand,
    client: context.client,
    binder,
    evictor: new Evictor(context.client, warnings),
    reporter,
    signal,
  });
  for (const { source, watch } of others) watch.subscribe((event) => scheduler.onOther(source, event));
  nodes.subscribe((event) => scheduler.onNode(event));
  pods.subscribe((event) => scheduler.onPod(event));

  metrics.gauge(
    "reddwarf_scheduler_pending_pods",
    "Pods that wait for a node.",
    () => scheduler.pendingCount,
  );
  if (!signal.aborted) logger.info({ schedulerName, nodes: nodes.cache.size }, "scheduling pods");
  return { stopped: Promise.all(watches.map(({ stopped }) => stopped)).then(() => undefined) };
}
