import { type ControllerContext, type Outcome, runController } from "@reddwarf/client";
import { Pods, ReplicaSets, ReplicationControllers, type Resource } from "@reddwarf/core";
import { Ownership } from "../shared/ownership";
import { againAt, restAfter } from "../shared/pace";
import { type Failure, PodWriter, STEPS_PER_PASS_MAX } from "../shared/pod-writer";
import { nextAvailableAtMs } from "../shared/pods";
import { writeStatus } from "../shared/status";
import { heldBackUntilMs, plan, type Replicator } from "./plan";
import { statusOf } from "./status";

const HELD_BACK = {
  type: "Warning",
  reason: "BackOff",
  message: "New pods keep failing or being evicted, so they are replaced more slowly.",
} as const;

export function runReplicaSets(context: ControllerContext): Promise<void> {
  return runReplicators("replica-set", ReplicaSets, context);
}

export function runReplicationControllers(context: ControllerContext): Promise<void> {
  return runReplicators("replication-controller", ReplicationControllers, context);
}

function runReplicators(
  name: string,
  resource: Resource<Replicator>,
  context: ControllerContext,
): Promise<void> {
  const ownership = new Ownership(resource, Pods, context);
  const writer = new PodWriter(resource, context);

  async function reconcile(set: Replicator | undefined, key: string): Promise<Outcome> {
    await writer.catchUp(set, key);
    if (!set || !(await ownership.claim(set))) return;
    const report = (failure?: Failure, nowMs = Date.now()) =>
      writeStatus(resource, set, statusOf(set, ownership.ownedBy(set), failure, nowMs), context);

    const [before, beganMs] = [ownership.ownedBy(set), Date.now()];
    const steps = plan(set, before, beganMs, resource);
    const heldUntilMs = heldBackUntilMs(set, before, beganMs) ?? Infinity;
    if (heldUntilMs < Infinity) context.events.record(resource, set, HELD_BACK);
    await writer.apply(set, steps, report);

    const [owned, nowMs] = [ownership.ownedBy(set), Date.now()];
    await report(undefined, nowMs);
    if (steps.length < STEPS_PER_PASS_MAX) await restAfter(owned.length, context.signal);
    return againAt(nextAvailableAtMs(owned, set.spec.minReadySeconds, nowMs), heldUntilMs);
  }

  return runController(
    { name, for: resource, owns: [Pods], watches: [ownership.orphanTrigger()], concurrency: 16, reconcile },
    context,
  );
}
