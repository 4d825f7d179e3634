import { backoffMs, pause } from "@reddwarf/client";
import { jsonEqual, type Node, type Pod, type ResourceEvent } from "@reddwarf/core";
import type { Binder } from "./binder";
import { Placements } from "./placement";
import type { Plugin } from "./plugins/plugin";
import { type Footprint, footprintOf, shapeOf } from "./pod-shape";
import { Queue } from "./queue";
import type { Reporter } from "./reporter";
import { Snapshot } from "./snapshot";

export interface SchedulerParts {
  readonly schedulerName: string;
  readonly defaultBrand: string;
  readonly plugins: readonly Plugin[];
  readonly binder: Pick<Binder, "bind">;
  readonly reporter: Pick<Reporter, "bound" | "unschedulable" | "bindFailed" | "forget">;
  readonly signal: AbortSignal;
}

/** A pod that has left the queue, and that the watch does not yet show as bound. */
interface Attempt {
  pod: Pod;
  /** Where its room is held. Undefined while it backs off after a failure. */
  nodeName: string | undefined;
}

/** Between rounds, bindings go out and events come in. */
const PODS_PER_ROUND = 256;
/** Nodes come and go in bursts, and each new explanation is a write for every waiting pod. */
const EXPLAIN_AGAIN_MS = 1000;
const REBIND = { firstMs: 200, maxMs: 10_000 };

/** Turns changes to pods and nodes into bindings. It does no I/O of its own. */
export class Scheduler {
  private readonly snapshot = new Snapshot();
  private readonly queue = new Queue();
  private readonly placements: Placements;
  private readonly attempts = new Map<string, Attempt>();
  private readonly failures = new Map<string, number>();
  private isRoundDue = false;
  private isExplanationDue = false;

  constructor(private readonly parts: SchedulerParts) {
    this.placements = new Placements(parts.plugins, this.snapshot);
  }

  get pendingCount(): number {
    return this.queue.size + this.attempts.size;
  }

  onNode({ type, object: node, previous }: ResourceEvent<Node>): void {
    if (previous && jsonEqual(placementFacts(previous), placementFacts(node))) return;
    if (type === "DELETED") this.snapshot.removeNode(node.metadata.name);
    else this.snapshot.setNode(node);
    this.retryOn(node.metadata.name);
    if (this.queue.hasParked) void this.explainAgain();
  }

  onPod({ type, object: pod }: ResourceEvent<Pod>): void {
    const { uid } = pod.metadata;
    const { nodeName } = pod.spec;
    if (type === "DELETED") {
      this.forget(pod);
      if (nodeName) this.release(nodeName, uid);
    } else if (nodeName) {
      this.forget(pod, nodeName);
      this.charge(nodeName, uid, footprintOf(pod.spec));
    } else if (this.isOursToPlace(pod)) {
      const attempt = this.attempts.get(uid);
      if (attempt) attempt.pod = pod;
      else this.enqueue(pod);
    } else {
      this.forget(pod);
    }
  }

  private isOursToPlace({ metadata, spec }: Pod): boolean {
    const isHeld = Boolean(metadata.deletionTimestamp ?? spec.schedulingGates?.length);
    return spec.schedulerName === this.parts.schedulerName && !isHeld;
  }

  private enqueue(pod: Pod): void {
    this.queue.add(pod, shapeOf(pod, this.parts.defaultBrand));
    this.requestRound();
  }

  /** The pod waits no longer. Room held for it is freed, unless that is where it went. */
  private forget(pod: Pod, boundTo?: string): void {
    const { uid } = pod.metadata;
    const heldOn = this.attempts.get(uid)?.nodeName;
    if (heldOn && heldOn !== boundTo) this.release(heldOn, uid);
    this.attempts.delete(uid);
    this.failures.delete(uid);
    this.queue.remove(uid);
    this.parts.reporter.forget(pod);
  }

  private charge(nodeName: string, uid: string, footprint: Footprint): void {
    const charged = this.snapshot.footprintOn(nodeName, uid);
    // Host ports never change, but a resize changes the requests.
    if (jsonEqual(charged?.requests, footprint.requests)) return;
    this.snapshot.addPod(nodeName, uid, footprint);
    if (charged) this.retryOn(nodeName);
  }

  private release(nodeName: string, uid: string): void {
    this.snapshot.removePod(nodeName, uid);
    this.retryOn(nodeName);
  }

  private retryOn(nodeName: string): void {
    const node = this.snapshot.node(nodeName);
    if (node) this.queue.wakeFor(node);
    this.requestRound();
  }

  private async explainAgain(): Promise<void> {
    if (this.isExplanationDue) return;
    this.isExplanationDue = true;
    await pause(EXPLAIN_AGAIN_MS, this.parts.signal);
    this.isExplanationDue = false;
    this.queue.wakeAll();
    this.requestRound();
  }

  private requestRound(): void {
    if (this.isRoundDue || !this.queue.hasActive || this.parts.signal.aborted) return;
    this.isRoundDue = true;
    // By then, all events that arrived together have been seen.
    setImmediate(() => {
      this.isRoundDue = false;
      this.runRound();
      this.requestRound();
    });
  }

  private runRound(): void {
    for (const { pod, group } of this.queue.next(PODS_PER_ROUND)) {
      const placement = this.placements.for(group.key, group.shape);
      const node = placement.bestNode();
      if (node) {
        this.queue.remove(pod.metadata.uid);
        this.snapshot.addPod(node.name, pod.metadata.uid, placement.shape);
        void this.bind(pod, node.name);
      } else {
        this.queue.park(group, placement.filter);
        const message = placement.explain();
        for (const member of group.members) this.parts.reporter.unschedulable(member.pod, message);
      }
    }
  }

  private async bind(pod: Pod, nodeName: string): Promise<void> {
    const { binder, reporter, signal } = this.parts;
    const { uid } = pod.metadata;
    const attempt: Attempt = { pod, nodeName };
    const isCurrent = () => this.attempts.get(uid) === attempt;
    this.attempts.set(uid, attempt);
    reporter.forget(pod);

    const outcome = await binder.bind(pod, nodeName);
    if (outcome.kind === "bound") reporter.bound(pod, nodeName);
    // Unless it surely failed, the room stays held until the watch shows what became of the pod.
    if (outcome.kind !== "failed" || !isCurrent()) return;

    attempt.nodeName = undefined;
    this.release(nodeName, uid);
    reporter.bindFailed(attempt.pod, `binding to ${nodeName} failed: ${outcome.cause}`);
    const failures = (this.failures.get(uid) ?? 0) + 1;
    this.failures.set(uid, failures);
    await pause(backoffMs(REBIND, failures), signal);
    if (!isCurrent()) return;
    this.attempts.delete(uid);
    this.enqueue(attempt.pod);
  }
}

/** A heartbeat changes none of these. */
function placementFacts({ metadata, spec, status }: Node): unknown {
  return [metadata.labels, spec.taints, spec.unschedulable, status.allocatable];
}
