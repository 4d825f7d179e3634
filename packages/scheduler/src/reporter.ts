import { type ControllerContext, type EventRecorder, ignoreNotFound, WorkQueue } from "@reddwarf/client";
import {
  findCondition,
  isConflict,
  jsonEqual,
  keyOf,
  type Pod,
  type PodCondition,
  Pods,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import type { Metrics } from "@reddwarf/daemon";
import { Announcer } from "./announcer";

interface Trouble {
  readonly reason: "Unschedulable" | "SchedulerError";
  readonly message: string;
  readonly nominatedNodeName?: string;
}

/** Tells users what became of their pods, in the PodScheduled condition and in Events. Nothing waits for it. */
export class Reporter {
  /** By uid. */
  private readonly troubles = new Map<string, Trouble>();
  private readonly writes: WorkQueue;
  private readonly announcer: Announcer;
  private readonly countBound: () => void;
  private readonly countFailure: () => void;

  constructor(
    private readonly context: ControllerContext,
    private readonly warnings: EventRecorder,
    private readonly unboundPod: (uid: string) => Pod | undefined,
    metrics: Metrics,
  ) {
    this.announcer = new Announcer(context);
    this.countBound = metrics.counter("reddwarf_scheduler_bindings_total", "Pods bound to a node.");
    this.countFailure = metrics.counter("reddwarf_scheduler_binding_failures_total", "Bindings that failed.");
    this.writes = new WorkQueue({
      concurrency: 4,
      signal: context.signal,
      work: (uid) => this.writeCondition(uid),
      onError(uid, error) {
        const pod = keyOf(unboundPod(uid)?.metadata ?? { name: uid });
        const level = isConflict(error) ? "debug" : "warn";
        context.logger[level]({ pod, error: String(error) }, "could not tell a pod why it waits; retrying");
      },
    });
  }

  bound(pod: Pod, nodeName: string): void {
    this.countBound();
    this.announcer.announce(pod, nodeName);
  }

  unschedulable(pod: Pod, message: string, nominatedNodeName?: string): void {
    this.report(pod, { reason: "Unschedulable", message, nominatedNodeName });
  }

  failed(pod: Pod, message: string): void {
    this.countFailure();
    this.context.logger.warn({ pod: keyOf(pod.metadata) }, message);
    this.report(pod, { reason: "SchedulerError", message });
  }

  forget(uid: string): void {
    this.troubles.delete(uid);
  }

  private report({ metadata: { uid } }: Pod, trouble: Trouble): void {
    if (jsonEqual(this.troubles.get(uid), trouble)) return;
    this.troubles.set(uid, trouble);
    this.writes.add(uid);
  }

  private async writeCondition(uid: string): Promise<void> {
    const trouble = this.troubles.get(uid);
    const pod = this.unboundPod(uid);
    if (!trouble || !pod) return;
    const { resourceVersion, generation } = pod.metadata;
    const { reason, message, nominatedNodeName = null } = trouble;
    const condition: PodCondition = {
      type: "PodScheduled",
      status: "False",
      observedGeneration: generation,
      reason,
      message,
    };
    const isNews = findCondition(pod.status.conditions, condition.type)?.message !== message;
    const conditions = withCondition(pod.status.conditions, condition, timestamp());
    // The version keeps this from landing on a pod that has been bound since, or on a cache that is behind.
    const patch = { metadata: { resourceVersion }, status: { conditions, nominatedNodeName } };
    await this.context.client
      .patch(Pods, pod.metadata, patch, { subresource: "status" })
      .catch(ignoreNotFound);
    if (!isNews) return;
    this.warnings.record(Pods, pod, { type: "Warning", reason: "FailedScheduling", message });
  }
}
