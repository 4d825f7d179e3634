import type { Client } from "@reddwarf/client";
import { type ApiObject, jsonEqual, type Node, type Pod, type ResourceEvent } from "@reddwarf/core";
import { Attempts } from "./attempts";
import type { Binder } from "./binder";
import { Classes, type Concerns } from "./classes/classes";
import type { Extenders } from "./extenders/extenders";
import { Ledger } from "./ledger";
import { Placer } from "./placer";
import { shapeOf } from "./pod-shape";
import type { Evictor } from "./preemption/evictor";
import { Nominations } from "./preemption/nominations";
import { Preemptor } from "./preemption/preemptor";
import type { Profile } from "./profile";
import { Queue } from "./queue";
import type { Reporter } from "./reporter";
import { Rounds } from "./rounds";
import { Resident, residentOf } from "./snapshot/resident";
import { Snapshot } from "./snapshot/snapshot";
import type { Source } from "./snapshot/sources";
import { ClaimBinder } from "./volumes/claim-binder";
import { Waker } from "./waker";

export interface SchedulerParts {
  readonly profiles: readonly Profile[];
  readonly defaultBrand: string;
  readonly classes?: Classes;
  readonly extenders?: Pick<Extenders, "advising">;
  readonly client: Pick<Client, "patch">;
  readonly binder: Pick<Binder, "bind">;
  readonly evictor: Pick<Evictor, "evict">;
  readonly reporter: Pick<Reporter, "bound" | "unschedulable" | "failed" | "forget">;
  readonly signal: AbortSignal;
}

/** Takes in the cluster's changes, and lines up the pods that need a node. Its parts do the I/O. */
export class Scheduler {
  private readonly snapshot = new Snapshot();
  private readonly queue = new Queue();
  private readonly nominations = new Nominations(this.snapshot);
  /** By uid: the pods that the watch shows without a node, ours or not. Only these are kept whole. */
  private readonly unbound = new Map<string, Pod>();
  /** The uids of the pods whose class is missing or of no use. */
  private readonly classless = new Set<string>();
  private readonly profiles: ReadonlyMap<string, Profile>;
  private readonly classes: Classes;
  private readonly rounds: Rounds;
  private readonly waker: Waker;
  private readonly ledger: Ledger;
  private readonly claimBinder: ClaimBinder;
  private readonly preemptor: Preemptor;
  private readonly attempts: Attempts;
  private readonly placer: Placer;

  constructor(private readonly parts: SchedulerParts) {
    const { snapshot, queue, nominations } = this;
    const { signal } = parts;
    this.profiles = new Map(parts.profiles.map((profile) => [profile.name, profile]));
    this.classes = parts.classes ?? new Classes();
    this.classes.onChange = (concerns) => this.onClassChange(concerns);
    this.rounds = new Rounds(() => this.placeNext(), signal);
    this.waker = new Waker({ snapshot, queue, nominations, signal, onWake: () => this.rounds.request() });
    this.ledger = new Ledger(snapshot, nominations, this.waker);
    this.claimBinder = new ClaimBinder(parts.client, snapshot);
    this.preemptor = new Preemptor(parts.evictor);
    this.attempts = new Attempts({
      ...parts,
      release: (uid) => this.ledger.release(uid),
      enqueue: (pod) => this.enqueue(pod),
    });
    const { ledger, waker, attempts, preemptor, claimBinder } = this;
    this.placer = new Placer({
      ...parts,
      snapshot,
      queue,
      nominations,
      ledger,
      waker,
      attempts,
      preemptor,
      claimBinder,
    });
  }

  get pendingCount(): number {
    return this.queue.size + this.attempts.size + this.classless.size;
  }

  /** No pod is due for a try. */
  get isIdle(): boolean {
    return this.rounds.isIdle;
  }

  unboundPod(uid: string): Pod | undefined {
    return this.unbound.get(uid);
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
    if (type === "DELETED") this.onGone(pod.metadata.uid);
    else if (pod.spec.nodeName) this.onBound(residentOf(pod, pod.spec.nodeName));
    else this.onUnbound(pod);
  }

  /** All the pods there are: at the start, and after a gap in the watch. */
  onPodList(pods: readonly (Pod | Resident)[]): void {
    const listed = new Set(pods.map((pod) => (pod instanceof Resident ? pod.uid : pod.metadata.uid)));
    for (const uid of [...this.unbound.keys(), ...this.snapshot.pods.keys()])
      if (!listed.has(uid)) this.onGone(uid);
    for (const pod of pods) {
      if (pod instanceof Resident) this.onBound(pod);
      else this.onUnbound(pod);
    }
  }

  onOther(source: Source, event: ResourceEvent<ApiObject>): void {
    const change = source.store(this.snapshot, event);
    if (change?.kind === "storage") this.claimBinder.review(change.claim);
    if (change) this.waker.changed(change);
  }

  private onUnbound(pod: Pod): void {
    const { uid } = pod.metadata;
    const isNew = !this.unbound.has(uid);
    // A restored backup can take a pod's node away again.
    if (isNew) this.ledger.release(uid);
    this.unbound.set(uid, pod);
    if (!this.profileFor(pod)) {
      this.forget(uid);
      this.ledger.release(uid);
    } else if (!this.attempts.update(pod)) {
      this.enqueue(pod, isNew ? pod.status.nominatedNodeName : undefined);
    }
  }

  private onBound(pod: Resident): void {
    if (this.unbound.delete(pod.uid)) this.forget(pod.uid);
    // The node's own copy of its name, so that its pods don't each keep one.
    const nodeName = this.snapshot.node(pod.nodeName)?.name;
    this.ledger.charge(pod.with({ nodeName, presence: this.classes.applyToBound(pod.presence) }));
  }

  private onGone(uid: string): void {
    if (this.unbound.delete(uid)) this.forget(uid);
    this.ledger.release(uid);
    this.preemptor.forget(uid);
  }

  private onClassChange(concerns: Concerns): void {
    for (const pod of [...this.snapshot.pods.values()])
      if (!this.unbound.has(pod.uid) && concerns(pod.presence)) this.onBound(pod);
    for (const pod of this.unbound.values()) if (concerns(pod.metadata)) this.onUnbound(pod);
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
    if (nominated) this.nominations.add(residentOf(pod, nominated, shape.presence));
    const nodeName = this.nominations.nodeOf(uid);
    const group = this.queue.add(pod, shape, nodeName !== undefined);
    const parking = this.queue.parked.get(group);
    if (parking) this.parts.reporter.unschedulable(pod, parking.message, nodeName);
    else this.rounds.request();
  }

  private setAside(pod: Pod, problem: string): void {
    const { uid } = pod.metadata;
    this.classless.add(uid);
    this.queue.remove(uid);
    this.ledger.dropNomination(uid);
    this.parts.reporter.unschedulable(pod, problem);
  }

  /** The pod waits no longer. */
  private forget(uid: string): void {
    this.attempts.end(uid);
    this.classless.delete(uid);
    this.queue.remove(uid);
    this.ledger.dropNomination(uid);
    this.parts.reporter.forget(uid);
  }

  private placeNext(): boolean {
    const waiting = this.queue.next();
    const profile = waiting && this.profileFor(waiting.pod);
    if (profile) this.placer.place(waiting, profile);
    return profile !== undefined;
  }
}

/** A heartbeat changes none of these. */
function placementFacts({ metadata, spec, status }: Node): unknown {
  return [metadata.labels, spec.taints, spec.unschedulable, status.allocatable, status.images];
}
