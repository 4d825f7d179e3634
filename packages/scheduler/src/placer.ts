import type { Pod } from "@reddwarf/core";
import type { Attempts, Preparation } from "./attempts";
import type { Extenders } from "./extenders/extenders";
import { type Advice, nextStep, type Step } from "./extenders/steps";
import type { Ledger } from "./ledger";
import { NodeScoresCache } from "./node-scores";
import { Placement } from "./placement";
import { FITS } from "./plugins/plugin";
import { volumeBinding } from "./plugins/volume-binding";
import type { Nominations } from "./preemption/nominations";
import type { Preemptor } from "./preemption/preemptor";
import type { Candidate } from "./preemption/victims";
import type { Profile } from "./profile";
import type { Group, Parking, Queue, Waiting } from "./queue";
import type { Reporter } from "./reporter";
import { residentOf } from "./snapshot/resident";
import type { NodeInfo, Snapshot } from "./snapshot/snapshot";
import { volumeChooserFor } from "./volumes/chooser";
import type { ClaimBinder } from "./volumes/claim-binder";
import { parkingOf, type Waker } from "./waker";

interface PlacerParts {
  readonly snapshot: Snapshot;
  readonly queue: Queue;
  readonly nominations: Nominations;
  readonly ledger: Ledger;
  readonly waker: Waker;
  readonly attempts: Attempts;
  readonly preemptor: Preemptor;
  readonly claimBinder: ClaimBinder;
  readonly extenders?: Pick<Extenders, "advising">;
  readonly reporter: Pick<Reporter, "unschedulable" | "forget">;
}

/** Gives a pod its turn, after which it is being bound, waits for extenders or victims, or is parked. */
export class Placer {
  private readonly nodeScores = new NodeScoresCache();

  constructor(private readonly parts: PlacerParts) {}

  place(waiting: Waiting, profile: Profile, advice?: Advice): void {
    const { snapshot, nominations, preemptor } = this.parts;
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
    if (nominations.nodeOf(pod.metadata.uid) !== nominated) this.parts.waker.left(nominee);
  }

  private placeUnadvised({ pod, group }: Waiting, placement: Placement, nominated: string | undefined): void {
    const earlier = this.parts.snapshot.node(nominated ?? "");
    const node = earlier && placement.filter(earlier) === FITS ? earlier : placement.bestNode();
    if (node) {
      this.assume(pod, placement, node);
      return;
    }
    const parking = parkingOf(placement);
    const candidate = this.parts.preemptor.choose(placement, nominated);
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
        this.parts.queue.remove(pod.metadata.uid);
        this.parts.reporter.unschedulable(pod, step.message);
        void this.parts.attempts.backOff(pod);
    }
  }

  /** The pod waits outside the queue, and so holds up no other. */
  private awaitAdvice({ pod, group }: Waiting, profile: Profile, answer: Promise<Advice>): void {
    const { queue, extenders } = this.parts;
    const asked = extenders?.advising(pod) ?? [];
    queue.remove(pod.metadata.uid);
    void this.parts.attempts.holdFor(pod, answer, (advice) => {
      const waiting = queue.get(pod.metadata.uid);
      // If the pod or its class has changed meanwhile, it starts over in its turn.
      if (waiting?.group.key !== group.key || queue.parked.has(waiting.group)) return;
      const isComplete = extenders?.advising(waiting.pod).every((each) => asked.includes(each));
      if (isComplete) this.place(waiting, profile, advice);
    });
  }

  private preempt(pod: Pod, { shape }: Group, candidate: Candidate, parking: Parking): void {
    this.parts.nominations.add(residentOf(pod, candidate.node.name, shape.presence));
    this.parts.queue.park(this.parts.queue.add(pod, shape, true), parking);
    this.parts.reporter.unschedulable(pod, parking.message, candidate.node.name);
    void this.evictFor(pod, candidate);
  }

  private park(group: Group, parking: Parking): void {
    const { queue, reporter } = this.parts;
    queue.park(group, parking);
    if (group.told === parking.message) return;
    group.told = parking.message;
    for (const member of group.members) reporter.unschedulable(member.pod, parking.message);
  }

  private async evictFor(pod: Pod, candidate: Candidate): Promise<void> {
    const { uid } = pod.metadata;
    const cause = await this.parts.preemptor.evict(candidate, pod);
    const waiting = this.parts.queue.get(uid);
    if (!cause || !waiting) return;
    this.parts.queue.remove(uid);
    this.parts.ledger.dropNomination(uid);
    await this.parts.attempts.retryLater(waiting.pod, cause);
  }

  /** Holds the pod's room on the node from now on, and binds it there. */
  private assume(pod: Pod, placement: Placement, node: NodeInfo): void {
    this.parts.queue.remove(pod.metadata.uid);
    this.parts.ledger.charge(residentOf(pod, node.name, placement.shape.presence));
    this.parts.reporter.forget(pod.metadata.uid);
    void this.parts.attempts.bind(pod, node.name, this.claimsToBind(placement, node));
  }

  private claimsToBind({ shape, profile }: Placement, node: NodeInfo): Preparation | undefined {
    const choose = volumeChooserFor(shape, this.parts.snapshot.storage);
    if (!choose || !profile.filters.includes(volumeBinding)) return undefined;
    return async (signal) => {
      const { bindTimeoutSeconds } = profile.args.VolumeBinding;
      const cause = await this.parts.claimBinder.bindAll(choose(node).choices, bindTimeoutSeconds, signal);
      // What was held for these claims is free for others again.
      if (cause) this.parts.waker.changed({ kind: "storage" });
      return cause;
    };
  }
}
