import { connect, type ControllerContext } from "@reddwarf/client";
import type { DaemonContext, RunningDaemon } from "@reddwarf/daemon";
import { runDeployments } from "./deployment/controller";
import { runNodeLifecycle } from "./node-lifecycle/controller";
import type { ControllerOptions } from "./options";
import { runPodEviction } from "./pod-eviction/controller";
import { runReplicaSets } from "./replica-set/controller";
import { runResourceQuotas } from "./resource-quota/controller";
import { runDefaultServiceAccounts } from "./service-account/controller";

/** Each asks for its watches at once, and runs until the context's signal fires. */
const CONTROLLERS: readonly ((context: ControllerContext, options: ControllerOptions) => Promise<void>)[] = [
  runDefaultServiceAccounts,
  runReplicaSets,
  runDeployments,
  runNodeLifecycle,
  runPodEviction,
  runResourceQuotas,
];

/** Resolves once the controllers' caches are filled. */
export async function startController(
  options: ControllerOptions,
  { logger, metrics, signal }: DaemonContext,
): Promise<RunningDaemon> {
  const context = connect(options.config, { source: { component: "reddwarf-controller" }, logger, signal });
  const { watchSet } = context;
  metrics.gauge("reddwarf_controller_watches", "Watches that the controllers share.", () => watchSet.size);
  const running = Promise.all(CONTROLLERS.map((run) => run(context, options)));
  await Promise.race([watchSet.synced(), running]);
  if (!signal.aborted) logger.info({ server: options.config.server }, "the controllers are running");
  return { stopped: running.then(() => watchSet.stopped()) };
}
