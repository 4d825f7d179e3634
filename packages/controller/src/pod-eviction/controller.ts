import {
  type ControllerContext,
  ignoreNotFound,
  type Outcome,
  runController,
  trigger,
} from "@reddwarf/client";
import {
  isPodFinished,
  isPodReady,
  type Node,
  Nodes,
  type Pod,
  type PodCondition,
  Pods,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { isLost } from "../node-lifecycle/plan";
import type { ControllerOptions } from "../options";
import { isWrittenOff } from "../pod-cleanup/plan";
import { writeOff } from "../pod-cleanup/write-off";
import { inParallel } from "../shared/in-parallel";
import { againAt } from "../shared/pace";
import { byNode } from "../shared/pods";
import { type DatedTaint, evictionDueMs } from "./plan";

const evictingTaints = ({ spec }: Node) => (spec.taints ?? []).filter(({ effect }) => effect === "NoExecute");

const NOT_READY = { type: "Ready", status: "False", reason: "NodeNotReady" };
const DISRUPTED = {
  type: "DisruptionTarget",
  status: "True",
  reason: "DeletionByTaintManager",
  message: "The node has a NoExecute taint.",
};
const NODE_GONE = { ...DISRUPTED, reason: "DeletionByPodGC", message: "The node no longer exists." };

/** Takes pods off the nodes that have a NoExecute taint or that no longer exist. */
export function runPodEviction(context: ControllerContext, options: ControllerOptions): Promise<void> {
  const nodes = context.watchSet.watch(Nodes).cache;
  const reconciler = new Reconciler(options.nodeMonitorGraceMs, context);
  const nodeInTrouble = trigger(
    Pods,
    ({
      object: {
        spec: { nodeName },
      },
    }) => {
      const node = nodes.get(nodeName ?? "");
      return nodeName && (!node || evictingTaints(node).length > 0) ? [nodeName] : [];
    },
  );
  return runController(
    {
      name: "pod-eviction",
      for: Nodes,
      watches: [nodeInTrouble],
      reconcile: (node, name) => (node ? reconciler.enforceTaints(node) : reconciler.clearMissingNode(name)),
    },
    context,
  );
}

class Reconciler {
  private readonly pods;
  private readonly podsOn;
  /** For each node that we have seen, since when it has each taint. `kubectl taint` writes no time. */
  private readonly taintedSinceMs = new Map<string, Map<string, number>>();
  /** When the pods of each node that we have not seen are to go. */
  private readonly awaitedUntilMs = new Map<string, number>();

  constructor(
    private readonly graceMs: number,
    private readonly context: ControllerContext,
  ) {
    this.pods = context.watchSet.watch(Pods);
    this.podsOn = this.pods.cache.index(byNode);
  }

  async enforceTaints(node: Node): Promise<Outcome> {
    const { name } = node.metadata;
    const nowMs = Date.now();
    this.awaitedUntilMs.delete(name);
    const taints = this.dateTaints(node, nowMs);
    if (taints.length === 0) return;
    let nextMs = Infinity;
    await inParallel(this.podsOn(name), async (pod) => {
      const dueMs = pod.metadata.deletionTimestamp ? Infinity : evictionDueMs(pod, taints);
      // Its agent can't say so, and nothing should be sent to it.
      const unready = isLost(node) && isPodReady(pod) ? [NOT_READY] : [];
      if (dueMs > nowMs) nextMs = Math.min(nextMs, dueMs);
      await (dueMs > nowMs ? this.setConditions(pod, unready) : this.evict(pod, unready)).catch(
        ignoreNotFound,
      );
    });
    return againAt(nextMs);
  }

  /** No agent will confirm these pods' end. A node that was never seen may be about to register, and gets time to. */
  async clearMissingNode(name: string): Promise<Outcome> {
    const { client } = this.context;
    const wasDeleted = this.taintedSinceMs.delete(name);
    const pods = this.podsOn(name).filter((pod) => !isWrittenOff(pod));
    if (pods.length > 0) {
      const untilMs = wasDeleted ? 0 : (this.awaitedUntilMs.get(name) ?? performance.now() + this.graceMs);
      this.awaitedUntilMs.set(name, untilMs);
      if (untilMs > performance.now()) return { requeueAfterMs: untilMs - performance.now() };
      if (await client.find(Nodes, { name })) return;
      await inParallel(pods, (pod) => writeOff(pod, this.context, NODE_GONE));
    }
    this.awaitedUntilMs.delete(name);
  }

  private dateTaints(node: Node, nowMs: number): DatedTaint[] {
    const known = this.taintedSinceMs.get(node.metadata.name);
    const dated = evictingTaints(node).map((taint) => ({
      taint,
      sinceMs: taint.timeAdded ? Date.parse(taint.timeAdded) : (known?.get(taint.key) ?? nowMs),
    }));
    this.taintedSinceMs.set(
      node.metadata.name,
      new Map(dated.map(({ taint, sinceMs }) => [taint.key, sinceMs])),
    );
    return dated;
  }

  private async evict(pod: Pod, conditions: readonly PodCondition[]): Promise<void> {
    const { client, events } = this.context;
    if (!isPodFinished(pod)) await this.setConditions(pod, [...conditions, DISRUPTED]);
    await this.pods.shows(await client.delete(Pods, pod.metadata));
    events.record(Pods, pod, {
      type: "Normal",
      reason: "TaintManagerEviction",
      message: `Evicted from ${pod.spec.nodeName ?? ""} by a NoExecute taint`,
    });
  }

  private async setConditions(pod: Pod, changes: readonly PodCondition[]): Promise<void> {
    if (changes.length === 0) return;
    const conditions = changes.reduce(
      (all, next) => withCondition(all, next, timestamp()),
      pod.status.conditions ?? [],
    );
    await this.pods.shows(
      await this.context.client.updateStatus(Pods, { ...pod, status: { ...pod.status, conditions } }),
    );
  }
}
