import type { Client } from "@reddwarf/client";
import { type ApiObject, jsonEqual, type Node, type Pod, type ResourceEvent } from "@reddwarf/core";
import { Attempts, type Preparation } from "./attempts";
import type { Binder } from "./binder";
import { Classes } from "./classes/classes";
import type { Extenders } from "./extenders/extenders";
import { type Advice, nextStep, type Step } from "./extenders/steps";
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
import { type Group, type Parking, Queue, type Waiting } from "./queue";
import type { Reporter } from "./reporter";
import { type Resident, residentOf } from "./snapshot/resident";
import { type NodeInfo, Snapshot } from "./snapshot/snapshot";
import type { Source } from "./snapshot/sources";
import { volumeChooserFor } from "./volumes/chooser";
import { ClaimBinder } from "./volumes/claim-binder";
import { parkingOf, Waker } from "./waker";

export interface SchedulerParts {
  readonly profiles: readonly Profile[];
  readonly defaultBrand: string;
  /** When these change, the pods that it concerns are to be shown again. */
  readonly classes?: Classes;
  readonly extenders?: Pick<Extenders, "advising">;
  readonly client: Pick<Client, "patch">;
  readonly binder: Pick<Binder, "bind">;
  readonly evictor: Pick<Evictor, "evict">;
  readonly reporter: Pick<Reporter, "bound" | "unschedulable" | "failed" | "forget">;
  readonly signal: AbortSignal;
}

/** Between rounds, bindings go out and events come in. */
const ROUND_MS = 10;
const PODS_PER_ROUND = 256;

/** Turns changes in the cluster into bindings. Its parts do the I/O. */
export class Scheduler {
  private readonly snapshot = new Snapshot();
  private readonly queue = new Queue();
  private readonly nodeScores = new NodeScoresCache();
  private readonly nominations = new Nominations(this.snapshot);
  private readonly profiles: ReadonlyMap<string, Profile>;
  private readonly classes: Classes;
  /** The uids of the pods whose class is missing or of no use. */
  private readonly classless = new Set<string>();
  private readonly waker: Waker;
  private readonly claimBinder: ClaimBinder;
  private readonly preemptor: Preemptor;
  private readonly attempts: Attempts;
  private isRoundDue = false;

  constructor(private readonly parts: SchedulerParts) {
    const { snapshot, queue, nominations } = this;
    this.profiles = new Map(parts.profiles.map((profile) => [profile.name, profile]));
    this.classes = parts.classes ?? new Classes();
    this.waker = new Waker({
      snapshot,
      queue,
      nominations,
      signal: parts.signal,
      onWake: () => this.requestRound(),
    });
    this.claimBinder = new ClaimBinder(parts.client, snapshot);
    this.preemptor = new Preemptor(parts.evictor);
    this.attempts = new Attempts({
      ...parts,
      release: (uid) => this.release(uid),
      enqueue: (pod) => this.enqueue(pod),
    });
  }

  get pendingCount(): number {
    return this.queue.size + this.attempts.size + this.classless.size;
  }

  /** No pod is due for a try. */
  get isIdle(): boolean {
    return !this.isRoundDue;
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
      this.charge(residentOf(this.classes.applyToBound(pod), nodeName));
    } else if (profile && type !== "DELETED") {
      if (!this.attempts.update(pod))
        this.enqueue(pod, type === "ADDED" ? pod.status.nominatedNodeName : undefined);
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
    const classed = this.classes.apply(pod);
    if (!classed.pod) {
      this.setAside(pod, classed.problem);
      return;
    }
    this.classless.delete(uid);
    const shape = shapeOf(classed.pod, this.parts.defaultBrand);
    if (nominated) this.nominations.add(residentOf(pod, nominated, shape));
    const nodeName = this.nominations.nodeOf(uid);
    const group = this.queue.add(pod, shape, nodeName !== undefined);
    const parking = this.queue.parked.get(group);
    if (parking) this.parts.reporter.unschedulable(pod, parking.message, nodeName);
    else this.requestRound();
  }

  private setAside(pod: Pod, problem: string): void {
    const { uid } = pod.metadata;
    this.classless.add(uid);
    this.queue.remove(uid);
    this.waker.left(this.nominations.remove(uid));
    this.parts.reporter.unschedulable(pod, problem);
  }

  /** The pod waits no longer. */
  private forget(pod: Pod): void {
    const { uid } = pod.metadata;
    this.attempts.end(uid);
    this.classless.delete(uid);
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

  private place(waiting: Waiting, profile: Profile, advice?: Advice): void {
    const { snapshot, nominations, preemptor } = this;
    const { pod, group } = waiting;
    const { shape } = group;
    const nominee = nominations.remove(pod.metadata.uid);
    nominations.showTo(shape.priority);
    const placement = new Placement(shape, profile, snapshot, this.nodeScores.for(shape, profile));
    const nominated = nominee?.nodeName;
    const extenders = this.parts.extenders?.advising(pod) ?? [];
    if (extenders.length === 0) {
      this.placeUnadvised(waiting, placement, nominated);
    } else {
      const step = nextStep({ pod, extenders, placement, preemptor, nominated }, advice);
      if (nominee && step.kind === "ask") nominations.add(nominee);
      this.take(step, waiting, placement);
    }
    if (nominations.nodeOf(pod.metadata.uid) !== nominated) this.waker.left(nominee);
  }

  private placeUnadvised({ pod, group }: Waiting, placement: Placement, nominated: string | undefined): void {
    const earlier = this.snapshot.node(nominated ?? "");
    const node = earlier && placement.filter(earlier) === FITS ? earlier : placement.bestNode();
    if (node) {
      this.assume(pod, placement, node);
      return;
    }
    const parking = parkingOf(placement);
    const candidate = this.preemptor.choose(placement, nominated);
    if (candidate) this.preempt(pod, group, candidate, parking);
    else this.park(group, parking);
  }

  private take(step: Step, waiting: Waiting, placement: Placement): void {
    const { pod, group } = waiting;
    switch (step.kind) {
      case "ask":
        this.awaitAdvice(waiting, placement.profile, step.advice);
        break;
      case "bind":
        this.assume(pod, placement, step.node);
        break;
      case "preempt":
        this.preempt(pod, group, step.candidate, { ...parkingOf(placement), message: step.message });
        break;
      case "park":
        this.park(group, parkingOf(placement));
        break;
      case "retry":
        this.queue.remove(pod.metadata.uid);
        this.parts.reporter.unschedulable(pod, step.message);
        void this.attempts.backOff(pod);
    }
  }

  /** The pod waits outside the queue, and so holds up no other. */
  private awaitAdvice({ pod, group }: Waiting, profile: Profile, answer: Promise<Advice>): void {
    const { queue, parts } = this;
    const asked = parts.extenders?.advising(pod) ?? [];
    queue.remove(pod.metadata.uid);
    void this.attempts.holdFor(pod, answer, (advice) => {
      const waiting = queue.get(pod.metadata.uid);
      // If the pod or its class has changed meanwhile, it starts over in its turn.
      if (waiting?.group.key !== group.key || queue.parked.has(waiting.group)) return;
      const isComplete = parts.extenders?.advising(waiting.pod).every((each) => asked.includes(each));
      if (isComplete) this.place(waiting, profile, advice);
    });
  }

  private preempt(pod: Pod, { shape }: Group, candidate: Candidate, parking: Parking): void {
    this.nominations.add(residentOf(pod, candidate.node.name, shape));
    this.queue.park(this.queue.add(pod, shape, true), parking);
    this.parts.reporter.unschedulable(pod, parking.message, candidate.node.name);
    void this.evictFor(pod, candidate);
  }

  private park(group: Group, parking: Parking): void {
    const { queue, parts } = this;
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
    this.queue.remove(uid);
    this.waker.left(this.nominations.remove(uid));
    await this.attempts.retryLater(waiting.pod, cause);
  }

  /** Holds the pod's room on the node from now on, and binds it there. */
  private assume(pod: Pod, placement: Placement, node: NodeInfo): void {
    this.queue.remove(pod.metadata.uid);
    this.charge(residentOf(pod, node.name, placement.shape));
    this.parts.reporter.forget(pod);
    void this.attempts.bind(pod, node.name, this.claimsToBind(placement, node));
  }

  private claimsToBind({ shape, profile }: Placement, node: NodeInfo): Preparation | undefined {
    const choose = volumeChooserFor(shape, this.snapshot.storage);
    if (!choose || !profile.filters.includes(volumeBinding)) return undefined;
    return async (signal) => {
      const { bindTimeoutSeconds } = profile.args.VolumeBinding;
      const cause = await this.claimBinder.bindAll(choose(node).choices, bindTimeoutSeconds, signal);
      // What was held for these claims is free for others again.
      if (cause) this.waker.changed({ kind: "storage" });
      return cause;
    };
  }
}

/** A heartbeat changes none of these. */
function placementFacts({ metadata, spec, status }: Node): unknown {
  return [metadata.labels, spec.taints, spec.unschedulable, status.allocatable, status.images];
}

/** All that can change about a pod that has a node. */
function residenceFacts({ nodeName, state, requests, labels, terms }: Resident): unknown {
  return [nodeName, state, requests, labels, terms];
}
