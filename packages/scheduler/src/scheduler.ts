import { backoffMs, type Client, pause } from "@reddwarf/client";
import { type ApiObject, jsonEqual, type Node, type Pod, type ResourceEvent } from "@reddwarf/core";
import type { Binder } from "./binder";
import { diagnose } from "./evaluation";
import { NodeScoresCache } from "./node-scores";
import { Placement } from "./placement";
import { FITS } from "./plugins/plugin";
import { volumeBinding } from "./plugins/volume-binding";
import { shapeOf } from "./pod-shape";
import type { Evictor } from "./preemption/evictor";
import { Nominations } from "./preemption/nominations";
import { Preemptor } from "./preemption/preemptor";
import type { Candidate } from "./preemption/victims";
import type { Profile } from "./profile";
import { type Group, Queue, type Waiting } from "./queue";
import type { Reporter } from "./reporter";
import { type Resident, residentOf } from "./snapshot/resident";
import { type NodeInfo, Snapshot } from "./snapshot/snapshot";
import type { Source } from "./snapshot/sources";
import type { VolumeChoice } from "./snapshot/storage";
import { volumeChooserFor } from "./volumes/chooser";
import { ClaimBinder } from "./volumes/claim-binder";
import { Waker } from "./waker";

export interface SchedulerParts {
  readonly profiles: readonly Profile[];
  readonly defaultBrand: string;
  readonly client: Pick<Client, "patch">;
  readonly binder: Pick<Binder, "bind">;
  readonly evictor: Pick<Evictor, "evict">;
  readonly reporter: Pick<Reporter, "bound" | "unschedulable" | "failed" | "forget">;
  readonly signal: AbortSignal;
}

/** A pod that has left the queue, and that the watch does not yet show as bound. */
interface Attempt {
  pod: Pod;
  /** Ends the wait for its volumes. */
  cancel?: () => void;
}

/** Between rounds, bindings go out and events come in. */
const ROUND_MS = 10;
const PODS_PER_ROUND = 256;
const RETRY = { firstMs: 200, maxMs: 10_000 };

/** Turns changes in the cluster into bindings. Its parts do the I/O. */
export class Scheduler {
  private readonly snapshot = new Snapshot();
  private readonly queue = new Queue();
  private readonly nodeScores = new NodeScoresCache();
  private readonly nominations = new Nominations(this.snapshot);
  private readonly profiles: ReadonlyMap<string, Profile>;
  private readonly waker: Waker;
  private readonly claimBinder: ClaimBinder;
  private readonly preemptor: Preemptor;
  private readonly attempts = new Map<string, Attempt>();
  private readonly failures = new Map<string, number>();
  private isRoundDue = false;

  constructor(private readonly parts: SchedulerParts) {
    const { snapshot, queue, nominations } = this;
    this.profiles = new Map(parts.profiles.map((profile) => [profile.name, profile]));
    this.waker = new Waker({
      snapshot,
      queue,
      nominations,
      signal: parts.signal,
      onWake: () => this.requestRound(),
    });
    this.claimBinder = new ClaimBinder(parts.client, snapshot);
    this.preemptor = new Preemptor(parts.evictor);
  }

  get pendingCount(): number {
    return this.queue.size + this.attempts.size;
  }

  onNode({ type, object: node, previous }: ResourceEvent<Node>): void {
    if (previous && jsonEqual(placementFacts(previous), placementFacts(node))) return;
    if (type === "DELETED") {
      this.snapshot.removeNode(node.metadata.name);
      this.claimBinder.review();
    } else {
      this.snapshot.setNode(node);
    }
    this.waker.nodeChanged(node.metadata.name);
  }

  onPod({ type, object: pod }: ResourceEvent<Pod>): void {
    const { uid } = pod.metadata;
    const { nodeName } = pod.spec;
    const profile = this.profileFor(pod);
    if (nodeName && type !== "DELETED") {
      this.forget(pod);
      this.charge(residentOf(pod, nodeName));
    } else if (profile && type !== "DELETED") {
      const attempt = this.attempts.get(uid);
      if (attempt) attempt.pod = pod;
      else this.enqueue(pod, type === "ADDED" ? pod.status.nominatedNodeName : undefined);
    } else {
      this.forget(pod);
      this.release(uid);
      this.preemptor.forget(uid);
    }
  }

  onOther(source: Source, event: ResourceEvent<ApiObject>): void {
    const change = source.store(this.snapshot, event);
    if (change?.kind === "storage") this.claimBinder.review(change.claim);
    if (change) this.waker.changed(change);
  }

  /** Undefined if the pod is not ours to place, or not yet. */
  private profileFor({ metadata, spec }: Pod): Profile | undefined {
    const isHeld = Boolean(metadata.deletionTimestamp ?? spec.schedulingGates?.length);
    return isHeld ? undefined : this.profiles.get(spec.schedulerName ?? "");
  }

  /** `nominated` is where an earlier scheduler has preempted for it. */
  private enqueue(pod: Pod, nominated?: string): void {
    const { uid } = pod.metadata;
    const shape = shapeOf(pod, this.parts.defaultBrand);
    if (nominated) this.nominations.add(residentOf(pod, nominated, shape));
    const nodeName = this.nominations.nodeOf(uid);
    const group = this.queue.add(pod, shape, nodeName !== undefined);
    const parking = this.queue.parked.get(group);
    if (parking) this.parts.reporter.unschedulable(pod, parking.message, nodeName);
    else this.requestRound();
  }

  /** The pod waits no longer. */
  private forget(pod: Pod): void {
    const { uid } = pod.metadata;
    this.attempts.get(uid)?.cancel?.();
    this.attempts.delete(uid);
    this.failures.delete(uid);
    this.queue.remove(uid);
    this.waker.left(this.nominations.remove(uid));
    this.parts.reporter.forget(pod);
  }

  private charge(pod: Resident): void {
    const charged = this.snapshot.pods.get(pod.uid);
    if (charged && jsonEqual(residenceFacts(charged), residenceFacts(pod))) return;
    this.snapshot.addPod(pod);
    this.waker.left(charged);
    this.waker.changed({ kind: "pod-added", pod });
  }

  private release(uid: string): void {
    this.waker.left(this.snapshot.removePod(uid));
  }

  private requestRound(): void {
    if (this.isRoundDue || this.parts.signal.aborted) return;
    this.isRoundDue = true;
    // By then, all events that arrived together have been seen.
    setImmediate(() => {
      this.runRound();
      this.isRoundDue = false;
      if (this.queue.next()) this.requestRound();
    });
  }

  private runRound(): void {
    const end = performance.now() + ROUND_MS;
    for (let count = 0; count < PODS_PER_ROUND && performance.now() < end; count++) {
      const waiting = this.queue.next();
      const profile = waiting && this.profileFor(waiting.pod);
      if (!profile) return;
      this.place(waiting, profile);
    }
  }

  private place({ pod, group }: Waiting, profile: Profile): void {
    const { snapshot, nominations } = this;
    const { shape } = group;
    const nominee = nominations.remove(pod.metadata.uid);
    nominations.showTo(shape.priority);
    const placement = new Placement(shape, profile, snapshot, this.nodeScores.for(shape, profile));
    const nominated = nominee && snapshot.node(nominee.nodeName);
    const node = nominated && placement.filter(nominated) === FITS ? nominated : placement.bestNode();
    if (node) this.assume(pod, placement, node);
    else this.preemptOrPark(pod, group, placement, nominee?.nodeName);
    if (nominations.nodeOf(pod.metadata.uid) !== nominee?.nodeName) this.waker.left(nominee);
  }

  private preemptOrPark(pod: Pod, group: Group, placement: Placement, nominated: string | undefined): void {
    const { queue, parts } = this;
    const parking = { ...diagnose(placement), nodeFilter: placement.nodeScores.filter };
    const candidate = this.preemptor.choose(placement, nominated);
    if (candidate) {
      this.nominations.add(residentOf(pod, candidate.node.name, group.shape));
      queue.park(queue.add(pod, group.shape, true), parking);
      parts.reporter.unschedulable(pod, parking.message, candidate.node.name);
      void this.evictFor(pod, candidate);
      return;
    }
    queue.park(group, parking);
    if (group.told === parking.message) return;
    group.told = parking.message;
    for (const member of group.members) parts.reporter.unschedulable(member.pod, parking.message);
  }

  private async evictFor(pod: Pod, candidate: Candidate): Promise<void> {
    const { uid } = pod.metadata;
    const cause = await this.preemptor.evict(candidate, pod);
    const waiting = this.queue.get(uid);
    if (!cause || !waiting) return;
    const attempt = { pod: waiting.pod };
    this.queue.remove(uid);
    this.attempts.set(uid, attempt);
    this.waker.left(this.nominations.remove(uid));
    await this.retryLater(attempt, cause);
  }

  /** Holds the pod's room on the node from now on, and binds it there. */
  private assume(pod: Pod, { shape, profile }: Placement, node: NodeInfo): void {
    const attempt: Attempt = { pod };
    const choose = profile.filters.includes(volumeBinding) && volumeChooserFor(shape, this.snapshot.storage);
    this.queue.remove(pod.metadata.uid);
    this.attempts.set(pod.metadata.uid, attempt);
    this.charge(residentOf(pod, node.name, shape));
    this.parts.reporter.forget(pod);
    void this.bind(
      attempt,
      node.name,
      choose ? this.bindClaims(attempt, choose(node).choices, profile) : undefined,
    );
  }

  /** Resolves with the cause if they were not bound. */
  private async bindClaims(
    attempt: Attempt,
    choices: readonly VolumeChoice[],
    { args }: Profile,
  ): Promise<string | undefined> {
    const ending = new AbortController();
    attempt.cancel = () => ending.abort();
    const letGo = this.snapshot.storage.hold(choices);
    const cause = await this.claimBinder.bindAll(
      choices,
      args.VolumeBinding.bindTimeoutSeconds,
      ending.signal,
    );
    letGo();
    if (cause) this.waker.changed({ kind: "storage" });
    return cause;
  }

  private async bind(
    attempt: Attempt,
    nodeName: string,
    claimsBound?: Promise<string | undefined>,
  ): Promise<void> {
    const { binder, reporter } = this.parts;
    let cause = claimsBound && (await claimsBound);
    if (!cause && this.isCurrent(attempt)) {
      const outcome = await binder.bind(attempt.pod, nodeName);
      if (outcome.kind === "bound") reporter.bound(attempt.pod, nodeName);
      if (outcome.kind === "failed") cause = outcome.cause;
    }
    // Unless it surely failed, the room stays held until the watch shows what became of the pod.
    if (!cause || !this.isCurrent(attempt)) return;
    this.release(attempt.pod.metadata.uid);
    await this.retryLater(attempt, `binding to ${nodeName} failed: ${cause}`);
  }

  private async retryLater(attempt: Attempt, message: string): Promise<void> {
    const { uid } = attempt.pod.metadata;
    this.parts.reporter.failed(attempt.pod, message);
    const failures = (this.failures.get(uid) ?? 0) + 1;
    this.failures.set(uid, failures);
    await pause(backoffMs(RETRY, failures), this.parts.signal);
    if (!this.isCurrent(attempt)) return;
    this.attempts.delete(uid);
    this.enqueue(attempt.pod);
  }

  private isCurrent(attempt: Attempt): boolean {
    return this.attempts.get(attempt.pod.metadata.uid) === attempt;
  }
}

/** A heartbeat changes none of these. */
function placementFacts({ metadata, spec, status }: Node): unknown {
  return [metadata.labels, spec.taints, spec.unschedulable, status.allocatable, status.images];
}

/** All that can change about a pod that has a node. */
function residenceFacts({ nodeName, state, requests, labels }: Resident): unknown {
  return [nodeName, state, requests, labels];
}
