import { type Client, type EventRecorder, ignoreNotFound } from "@reddwarf/client";
import { keyOf, type Pod, type PodCondition, Pods, timestamp } from "@reddwarf/core";
import type { Resident } from "../snapshot/resident";

/** Deletes the pods that preemption has picked, after telling them and their controllers why. */
export class Evictor {
  constructor(
    private readonly client: Client,
    private readonly events: EventRecorder,
  ) {}

  async evict(victim: Resident, preemptor: Pod): Promise<void> {
    const pod = await this.client.find(Pods, victim);
    if (pod?.metadata.uid !== victim.uid) return;
    const condition: PodCondition = {
      type: "DisruptionTarget",
      status: "True",
      observedGeneration: pod.metadata.generation,
      reason: "PreemptionByScheduler",
      message: `${preemptor.spec.schedulerName ?? ""}: preempting to accommodate a higher priority pod`,
      lastTransitionTime: timestamp(),
    };
    const patch = { metadata: { uid: victim.uid }, status: { conditions: [condition] } };
    await this.client
      .patch(Pods, victim, patch, { type: "strategic", subresource: "status" })
      .catch(ignoreNotFound);
    await this.client.delete(Pods, victim).catch(ignoreNotFound);
    const message = `Preempted by pod ${keyOf(preemptor.metadata)} on node ${victim.nodeName}`;
    this.events.record(Pods, pod, { type: "Normal", reason: "Preempted", message });
  }
}
