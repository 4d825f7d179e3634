import {
  type ControllerContext,
  ignoreNotFound,
  type Outcome,
  runController,
  type Trigger,
  trigger,
} from "@reddwarf/client";
import {
  type ApiObject,
  controllerOf,
  type Deployment,
  Deployments,
  isPodFinished,
  jsonEqual,
  keyOf,
  Pods,
  type ReplicaSet,
  ReplicaSets,
} from "@reddwarf/core";
import { isNamespaceTerminating, isRefusal } from "../shared/errors";
import { Ownership } from "../shared/ownership";
import { againAt } from "../shared/pace";
import { plan, type Step } from "./plan";
import { sizeOf } from "./sizes";
import { deadlineMs, withStatus } from "./status";

export function runDeployments(context: ControllerContext): Promise<void> {
  const ownership = new Ownership(Deployments, ReplicaSets, context);
  const reconciler = new Reconciler(ownership, context);
  return runController(
    {
      name: "deployment",
      for: Deployments,
      owns: [ReplicaSets],
      watches: [ownership.orphanTrigger(), podEndTrigger(context)],
      concurrency: 16,
      reconcile: async (deployment) => deployment && reconciler.reconcile(deployment),
    },
    context,
  );
}

/** Recreate waits for the end of the old pods, which no ReplicaSet's status shows. */
function podEndTrigger({ watchSet }: ControllerContext): Trigger {
  const sets = watchSet.watch(ReplicaSets).cache;
  const deployments = watchSet.watch(Deployments).cache;
  const controllerKeyOf = (object: ApiObject) =>
    keyOf({ namespace: object.metadata.namespace, name: controllerOf(object)?.name ?? "" });
  return trigger(Pods, ({ type, object: pod }) => {
    const set = (type === "DELETED" || isPodFinished(pod)) && sets.get(controllerKeyOf(pod));
    const key = set ? controllerKeyOf(set) : "";
    return deployments.get(key)?.spec.strategy?.type === "Recreate" ? [key] : [];
  });
}

class Reconciler {
  private readonly deployments;
  private readonly sets;
  private readonly pods;

  constructor(
    private readonly ownership: Ownership<Deployment, ReplicaSet>,
    private readonly context: ControllerContext,
  ) {
    this.deployments = context.watchSet.watch(Deployments);
    this.sets = context.watchSet.watch(ReplicaSets);
    this.pods = new Ownership(ReplicaSets, Pods, context);
  }

  async reconcile(deployment: Deployment): Promise<Outcome> {
    if (!(await this.ownership.claim(deployment))) return;
    const { namespace } = deployment.metadata;
    const steps = plan(deployment, {
      sets: this.ownership.ownedBy(deployment),
      hasPods: (set) => !this.pods.ownedBy(set).every(isPodFinished),
      isNameTaken: (name) => this.sets.cache.get(keyOf({ namespace, name })) !== undefined,
    });
    if (steps[0]?.op === "rehash") {
      const collisionCount = (deployment.status.collisionCount ?? 0) + 1;
      await this.writeStatus({ ...deployment, status: { ...deployment.status, collisionCount } });
      return;
    }
    try {
      for (const step of steps) await this.apply(deployment, step);
    } catch (error) {
      if (isNamespaceTerminating(error)) return;
      if (isRefusal(error) && error.code !== 409 && steps[0]?.op === "create") {
        const message = `Failed to create new replica set: ${error.message}`;
        this.context.events.record(Deployments, deployment, {
          type: "Warning",
          reason: "ReplicaSetCreateError",
          message,
        });
      }
      throw error;
    }

    const next = withStatus(deployment, this.ownership.ownedBy(deployment), Date.now());
    if (!jsonEqual(next, deployment)) await this.writeStatus(next);
    return againAt(deadlineMs(next));
  }

  private async apply(deployment: Deployment, step: Step): Promise<void> {
    const { client, events } = this.context;
    if (step.op === "delete") await client.delete(ReplicaSets, step.set.metadata).catch(ignoreNotFound);
    if (step.op !== "create" && step.op !== "update") return;
    const set = await (step.op === "create"
      ? client.create(ReplicaSets, step.set)
      : client.update(ReplicaSets, step.set));
    const [from, to] = [step.sizeBefore, sizeOf(set)];
    if (from !== to) {
      const message = `Scaled ${to > from ? "up" : "down"} replica set ${set.metadata.name} from ${from} to ${to}`;
      events.record(Deployments, deployment, { type: "Normal", reason: "ScalingReplicaSet", message });
    }
    await this.sets.shows(set);
  }

  /** The revision goes with the status, since an annotation written the usual way counts as a new generation. */
  private async writeStatus(deployment: Deployment): Promise<void> {
    await this.deployments.shows(
      await this.context.client.updateStatus(Deployments, deployment).catch(ignoreNotFound),
    );
  }
}
