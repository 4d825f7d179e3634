import { connect } from "@reddwarf/client";
import {
  type DaemonContext,
  measureClientCertificate,
  measureQueues,
  type RunningDaemon,
  startWhenElected,
} from "@reddwarf/daemon";
import { runAutoscalers } from "./autoscaler/controller";
import type { Context } from "./context";
import { runCronJobs } from "./cron-job/controller";
import { runDaemonSets } from "./daemon-set/controller";
import { runDeployments } from "./deployment/controller";
import { runDisruptionBudgets } from "./disruption-budget/controller";
import { runEndpointMirroring } from "./endpoint-mirroring/controller";
import { runEndpointSlices } from "./endpoint-slice/controller";
import { runEndpoints } from "./endpoints/controller";
import { runEphemeralVolumes } from "./ephemeral-volume/controller";
import { runEventExpiry } from "./event-expiry/controller";
import { runGarbageCollector } from "./garbage-collector/controller";
import { runJobExpiry } from "./job-expiry/controller";
import { runJobs } from "./job/controller";
import { runStrayRelease } from "./job/finalizer";
import { runLoadBalancers } from "./load-balancer/controller";
import { runHostConfigs } from "./host-config/controller";
import { runNamespaceTermination } from "./namespace/controller";
import { runNodeLifecycle } from "./node-lifecycle/controller";
import type { ControllerOptions } from "./options";
import { runFinishedPodCleanup, runStrandedPodCleanup } from "./pod-cleanup/controller";
import { runPodEviction } from "./pod-eviction/controller";
import { runPodRanges } from "./pod-ranges/controller";
import { runReplicaSets, runReplicationControllers } from "./replica-set/controller";
import { runResourceQuotas } from "./resource-quota/controller";
import { runRoleAggregation } from "./role-aggregation/controller";
import { runRootCaPublisher } from "./root-ca/controller";
import { runDefaultServiceAccounts } from "./service-account/controller";
import { EveryKind } from "./shared/every-kind";
import { runStatefulSets } from "./stateful-set/controller";
import { runClaimProtection, runVolumeProtection } from "./storage-protection/controller";
import { runTokenSecrets } from "./token-secret/controller";
import { runClaimBinding, runVolumePhases } from "./volume-binding/controller";

/** Each asks for its watches at once, and runs until the context's signal fires. */
const CONTROLLERS: readonly ((context: Context, options: ControllerOptions) => Promise<void>)[] = [
  runDefaultServiceAccounts,
  runReplicaSets,
  runReplicationControllers,
  runDeployments,
  runStatefulSets,
  runDaemonSets,
  runJobs,
  runStrayRelease,
  runJobExpiry,
  runCronJobs,
  runAutoscalers,
  runNodeLifecycle,
  runPodEviction,
  runStrandedPodCleanup,
  runFinishedPodCleanup,
  runPodRanges,
  runEndpointSlices,
  runEndpoints,
  runEndpointMirroring,
  runLoadBalancers,
  runResourceQuotas,
  runDisruptionBudgets,
  runGarbageCollector,
  runNamespaceTermination,
  runEventExpiry,
  runRoleAggregation,
  runRootCaPublisher,
  runTokenSecrets,
  runClaimProtection,
  runVolumeProtection,
  runClaimBinding,
  runVolumePhases,
  runEphemeralVolumes,
  (context) => runHostConfigs(context),
];

const LEASE = { namespace: "kube-system", name: "reddwarf-controller" };

/** Resolves once the controllers' caches are filled, or it stands by behind another. */
export function startController(options: ControllerOptions, context: DaemonContext): Promise<RunningDaemon> {
  const { config, candidacy = false } = options;
  return startWhenElected({ config, lease: LEASE, candidacy }, context, (term) => startTerm(options, term));
}

async function startTerm(
  options: ControllerOptions,
  { logger, metrics, signal }: DaemonContext,
): Promise<RunningDaemon> {
  const connection = connect(options.config, {
    source: { component: "reddwarf-controller" },
    logger,
    signal,
  });
  const context = {
    ...connection,
    ...measureQueues({ logger, metrics, signal }),
    kinds: new EveryKind(connection),
  };
  const { watchSet } = context;
  metrics.gauge("reddwarf_controller_watches", "Watches that the controllers share.", () => watchSet.size);
  measureClientCertificate(metrics, "controller", options.config);
  metrics.add(...watchSet.metrics("reddwarf_controller"));
  const running = Promise.all(CONTROLLERS.map((run) => run(context, options)));
  await Promise.race([watchSet.synced(), running]);
  // Only deletions need the other kinds, so readiness does not wait for them.
  context.kinds.start();
  if (!signal.aborted) logger.info({ server: options.config.server }, "the controllers are running");
  return { stopped: running.then(() => watchSet.stopped()) };
}
