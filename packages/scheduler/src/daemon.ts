import { type ClientConfig, connect, EventRecorder } from "@reddwarf/client";
import { DEFAULT_SCHEDULER_NAME, Nodes, Pods } from "@reddwarf/core";
import type { DaemonContext, RunningDaemon } from "@reddwarf/daemon";
import { Binder, offersBatches } from "./binder";
import { PLUGINS } from "./plugins/plugins";
import { Reporter } from "./reporter";
import { Scheduler } from "./scheduler";
import { trimNode, trimPod } from "./trim";

export interface SchedulerOptions {
  readonly config: ClientConfig;
  readonly defaultBrand: string;
  readonly schedulerName?: string;
}

/** A finished pod holds nothing, so to the scheduler it is as good as deleted. */
const UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed";

export async function startScheduler(
  { config, defaultBrand, schedulerName = DEFAULT_SCHEDULER_NAME }: SchedulerOptions,
  { logger, metrics, signal }: DaemonContext,
): Promise<RunningDaemon> {
  const source = { component: schedulerName };
  const context = connect(config, { source, logger, signal });
  const nodes = context.watchSet.watchTrimmed(Nodes, {}, trimNode);
  const pods = context.watchSet.watchTrimmed(Pods, { fieldSelector: UNFINISHED }, trimPod);
  const [inBatches] = await Promise.all([offersBatches(context.client), nodes.synced, pods.synced]);

  const binder = new Binder(context, inBatches);
  // Warnings get a recorder of their own, so that a flood of good news can't crowd them out.
  const reporter = new Reporter(context, new EventRecorder(source, context), pods.cache, metrics);
  const scheduler = new Scheduler({
    schedulerName,
    defaultBrand,
    plugins: PLUGINS,
    binder,
    reporter,
    signal,
  });
  nodes.subscribe((event) => scheduler.onNode(event));
  pods.subscribe((event) => scheduler.onPod(event));

  metrics.gauge(
    "reddwarf_scheduler_pending_pods",
    "Pods that wait for a node.",
    () => scheduler.pendingCount,
  );
  if (!signal.aborted) logger.info({ schedulerName, nodes: nodes.cache.size }, "scheduling pods");
  return { stopped: Promise.all([nodes.stopped, pods.stopped]).then(() => undefined) };
}
