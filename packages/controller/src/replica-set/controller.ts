import { type ControllerContext, ignoreNotFound, type Outcome, runController } from "@reddwarf/client";
import {
  formatLabelSelector,
  jsonEqual,
  type Pod,
  Pods,
  type ReplicaSet,
  ReplicaSets,
  requirementsOf,
} from "@reddwarf/core";
import { isNamespaceTerminating, isRefusal } from "../shared/errors";
import { inParallel } from "../shared/in-parallel";
import { Ownership } from "../shared/ownership";
import { restAfter } from "../shared/pace";
import { heldBackUntilMs, plan, type Step, STEPS_PER_PASS_MAX } from "./plan";
import { type Failure, nextAvailableAtMs, statusOf } from "./status";

/** A pass that writes more pods than this tells of them in one Event. */
const EVENTS_PER_PASS_MAX = 10;
const WORDS = {
  create: { done: "Created", doing: "creating", success: "SuccessfulCreate", failure: "FailedCreate" },
  delete: { done: "Deleted", doing: "deleting", success: "SuccessfulDelete", failure: "FailedDelete" },
} as const;
const HELD_BACK = {
  type: "Warning",
  reason: "BackOff",
  message: "New pods keep failing or being evicted, so they are replaced more slowly.",
} as const;

export function runReplicaSets(context: ControllerContext): Promise<void> {
  const ownership = new Ownership(ReplicaSets, Pods, context);
  const reconciler = new Reconciler(ownership, context);
  return runController(
    {
      name: "replica-set",
      for: ReplicaSets,
      owns: [Pods],
      watches: [ownership.orphanTrigger()],
      concurrency: 16,
      reconcile: (set, key) => reconciler.reconcile(set, key),
    },
    context,
  );
}

/** A pass ends only when the cache shows its writes, so the next never counts short and overshoots. */
class Reconciler {
  private readonly pods;
  private readonly sets;
  /** The sets that made a write whose answer was lost. */
  private readonly inDoubt = new Set<string>();

  constructor(
    private readonly ownership: Ownership<ReplicaSet, Pod>,
    private readonly context: ControllerContext,
  ) {
    this.pods = context.watchSet.watch(Pods);
    this.sets = context.watchSet.watch(ReplicaSets);
  }

  async reconcile(set: ReplicaSet | undefined, key: string): Promise<Outcome> {
    if (set && this.inDoubt.has(key)) await this.catchUp(set);
    this.inDoubt.delete(key);
    if (!set || !(await this.ownership.claim(set))) return;

    const [before, beganMs] = [this.ownership.ownedBy(set), Date.now()];
    const steps = plan(set, before, beganMs);
    const heldUntilMs = heldBackUntilMs(set, before, beganMs) ?? Infinity;
    if (heldUntilMs < Infinity) this.context.events.record(ReplicaSets, set, HELD_BACK);
    try {
      await this.apply(set, steps);
    } catch (error) {
      if (isNamespaceTerminating(error)) return;
      if (isRefusal(error)) await this.reportRefusal(set, steps, error.message);
      else this.inDoubt.add(key);
      throw error;
    }

    const [owned, nowMs] = [this.ownership.ownedBy(set), Date.now()];
    await this.writeStatus(set, owned, undefined, nowMs);
    if (steps.length < STEPS_PER_PASS_MAX) await restAfter(owned.length, this.context.signal);
    const nextMs = Math.min(nextAvailableAtMs(set, owned, nowMs), heldUntilMs);
    return nextMs < Infinity ? { requeueAfterMs: nextMs - Date.now() } : undefined;
  }

  private async catchUp({ metadata: { namespace }, spec }: ReplicaSet): Promise<void> {
    const labelSelector = formatLabelSelector(requirementsOf(spec.selector));
    const { items } = await this.context.client.list(Pods, { namespace, labelSelector });
    for (const pod of items) await this.pods.shows(pod);
  }

  private async apply(set: ReplicaSet, steps: readonly Step[]): Promise<void> {
    const { client } = this.context;
    const written: Pod[] = [];
    try {
      await inParallel(steps, async (step) => {
        const pod = await (step.op === "create"
          ? client.create(Pods, step.pod)
          : client.delete(Pods, step.pod.metadata).catch(ignoreNotFound));
        if (pod) written.push(pod);
      });
    } finally {
      if (steps[0]) this.announce(set, steps[0].op, written);
      for (const pod of written) await this.pods.shows(pod);
    }
  }

  private announce(set: ReplicaSet, op: Step["op"], pods: readonly Pod[]): void {
    const { done, success: reason } = WORDS[op];
    const messages =
      pods.length > EVENTS_PER_PASS_MAX
        ? [`${done} ${pods.length} pods`]
        : pods.map((pod) => `${done} pod: ${pod.metadata.name}`);
    for (const message of messages)
      this.context.events.record(ReplicaSets, set, { type: "Normal", reason, message });
  }

  private async reportRefusal(set: ReplicaSet, steps: readonly Step[], message: string): Promise<void> {
    const { doing, failure: reason } = WORDS[steps[0]?.op ?? "create"];
    this.context.events.record(ReplicaSets, set, {
      type: "Warning",
      reason,
      message: `Error ${doing}: ${message}`,
    });
    await this.writeStatus(set, this.ownership.ownedBy(set), { reason, message }, Date.now());
  }

  private async writeStatus(
    set: ReplicaSet,
    owned: Pod[],
    failure: Failure | undefined,
    nowMs: number,
  ): Promise<void> {
    const status = statusOf(set, owned, failure, nowMs);
    if (jsonEqual(status, set.status)) return;
    await this.sets.shows(
      await this.context.client.updateStatus(ReplicaSets, { ...set, status }).catch(ignoreNotFound),
    );
  }
}
