import {
  ignoreNotFound,
  type Outcome,
  resourcePath,
  runController,
  type Trigger,
  trigger,
} from "@reddwarf/client";
import {
  type ApiObject,
  controllerOf,
  Deployments,
  keyOf,
  matchesLabels,
  type OwnerReference,
  type Pod,
  type PodDisruptionBudget,
  PodDisruptionBudgets,
  Pods,
  ReplicaSets,
  requirementsOf,
  type Scale,
  sum,
} from "@reddwarf/core";
import type { Context } from "../context";
import { byNamespace } from "../shared/ownership";
import { againAt, restAfter } from "../shared/pace";
import { writeStatus } from "../shared/status";
import { failedStatus, needsScale, nextTimeoutMs, statusOf } from "./status";

/** An empty selector selects every pod, and a missing one none. */
function selectorOf({ spec: { selector } }: PodDisruptionBudget): (pod: ApiObject | undefined) => boolean {
  const requirements = selector && requirementsOf(selector);
  return (pod) => Boolean(pod && requirements && matchesLabels(requirements, pod.metadata.labels));
}

/** Keeps the status of PodDisruptionBudgets, by which the API server grants evictions. */
export function runDisruptionBudgets(context: Context): Promise<void> {
  const reconciler = new Reconciler(context);
  const budgetsIn = context.watchSet.watch(PodDisruptionBudgets).cache.index(byNamespace);
  const keysNear = ({ metadata }: ApiObject, concerns: (budget: PodDisruptionBudget) => boolean) =>
    budgetsIn(metadata.namespace ?? "")
      .filter(concerns)
      .map((budget) => keyOf(budget.metadata));
  const watches: Trigger[] = [
    trigger(Pods, ({ object, previous }) =>
      keysNear(object, (budget) => [object, previous].some(selectorOf(budget))),
    ),
    trigger(ReplicaSets, ({ object, previous }) =>
      object.spec.replicas === previous?.spec.replicas ? [] : keysNear(object, needsScale),
    ),
    trigger(Deployments, ({ object, previous }) =>
      object.spec.replicas === previous?.spec.replicas ? [] : keysNear(object, needsScale),
    ),
  ];
  return runController(
    {
      name: "disruption-budget",
      for: PodDisruptionBudgets,
      watches,
      reconcile: async (budget) => budget && reconciler.reconcile(budget),
    },
    context,
  );
}

class Reconciler {
  private readonly podsIn;

  constructor(private readonly context: Context) {
    this.podsIn = context.watchSet.watch(Pods).cache.index(byNamespace);
  }

  async reconcile(budget: PodDisruptionBudget): Promise<Outcome> {
    const { events, signal } = this.context;
    const pods = this.podsIn(budget.metadata.namespace ?? "").filter(selectorOf(budget));
    const scale = await this.scaleOf(needsScale(budget) ? pods : []).catch(async (error: unknown) => {
      const message = (error as Error).message;
      events.record(PodDisruptionBudgets, budget, {
        type: "Warning",
        reason: "CalculateExpectedPodCountFailed",
        message,
      });
      await writeStatus(
        PodDisruptionBudgets,
        budget,
        failedStatus(budget, message, Date.now()),
        this.context,
      );
      throw error;
    });
    const status = statusOf(budget, pods, scale, Date.now());
    // The version that it names keeps this from undoing an eviction that was granted meanwhile.
    await writeStatus(PodDisruptionBudgets, budget, status, this.context);
    await restAfter(pods.length, signal);
    return status.disruptedPods && againAt(nextTimeoutMs(status));
  }

  /** How many pods the workloads of these should have. The ReplicaSets of one Deployment count once. */
  private async scaleOf(pods: readonly Pod[]): Promise<number> {
    const namespace = pods[0]?.metadata.namespace;
    const owners = new Map(pods.flatMap((pod) => controllerOf(pod) ?? []).map((owner) => [owner.uid, owner]));
    const workloads = await Promise.all(
      [...owners.values()].map((owner) => this.workloadOf(owner, namespace)),
    );
    const distinct = new Map(workloads.map((workload) => [workload.metadata.uid, workload]));
    return sum([...distinct.values()], ({ spec }) => spec.replicas);
  }

  private async workloadOf(
    owner: OwnerReference,
    namespace: string | undefined,
  ): Promise<Pick<Scale, "metadata" | "spec">> {
    const { client, kinds, watchSet } = this.context;
    const { kind, name, uid } = owner;
    const set = watchSet.watch(ReplicaSets).cache.get(keyOf({ namespace, name }));
    if (set?.metadata.uid === uid) {
      const above = controllerOf(set);
      const deployment =
        above && watchSet.watch(Deployments).cache.get(keyOf({ namespace, name: above.name }));
      return deployment && deployment.metadata.uid === above.uid ? deployment : set;
    }
    await kinds.listed;
    const resource = kinds.resourceOf(owner);
    const path = resource && resourcePath(resource, { namespace, name, subresource: "scale" });
    const scale = (path && (await client.transport.read(path).catch(ignoreNotFound))) as Scale | undefined;
    if (scale?.metadata.uid !== uid)
      throw new Error(`${kind} "${name}" is gone, or does not say how many pods it should have`);
    return scale;
  }
}
