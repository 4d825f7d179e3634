import { pause } from "@reddwarf/client";
import { diagnose } from "./evaluation";
import type { Placement } from "./placement";
import { allOf, type Filter, FITS, unresolvable } from "./plugins/plugin";
import type { Nominations } from "./preemption/nominations";
import { couldPreempt, withoutLesser } from "./preemption/victims";
import type { Group, Parking, Queue } from "./queue";
import type { Change } from "./snapshot/change";
import type { Resident } from "./snapshot/resident";
import type { Snapshot } from "./snapshot/snapshot";

interface WakerParts {
  readonly snapshot: Snapshot;
  readonly queue: Queue;
  readonly nominations: Nominations;
  readonly signal: AbortSignal;
  readonly onWake: () => void;
}

/** Nodes come and go in bursts, and each new explanation is a write for every waiting pod. */
const EXPLAIN_AGAIN_MS = 1000;

export function parkingOf(placement: Placement): Parking {
  const { shape, profile, snapshot, obstacle } = placement;
  const diagnosis = diagnose(placement);
  const { message } = diagnosis;
  if (obstacle) return { ...diagnosis, nodeFilter: () => unresolvable(message) };
  // A filter that was never reached may be what makes preempting useless.
  const blockers = couldPreempt(placement)
    ? placement.clusterFilters.map(({ plugin }) => plugin)
    : diagnosis.blockers;
  // Only the blockers' refusals may keep it parked, since only they are asked about later changes.
  const stillBlocking = blockers.map(
    (plugin): Filter =>
      (node) =>
        plugin.clusterFilterFor?.(shape, snapshot, profile.args)?.(node) ?? FITS,
  );
  const { filter } = placement.nodeScores;
  return { message, blockers, nodeFilter: allOf([filter, ...stillBlocking]) ?? filter };
}

/** Wakes the parked groups that a change could help, and no others. */
export class Waker {
  private isExplanationDue = false;

  constructor(private readonly parts: WakerParts) {}

  nodeChanged(name: string): void {
    if (this.parts.queue.parked.size === 0) return;
    this.retryOn(name);
    void this.explainAgain();
  }

  /** A pod no longer holds what it held. */
  left(pod: Resident | undefined): void {
    if (!pod || this.parts.queue.parked.size === 0) return;
    this.retryOn(pod.nodeName);
    this.changed({ kind: "pod-removed", pod });
  }

  changed(change: Change): void {
    const { queue, snapshot } = this.parts;
    for (const [group, { blockers }] of queue.blocked) {
      if (blockers.some((plugin) => plugin.isHelpedBy?.(change, group.shape, snapshot))) this.wake(group);
    }
  }

  private retryOn(nodeName: string): void {
    const { queue, snapshot, nominations } = this.parts;
    const node = snapshot.node(nodeName);
    if (!node) return;
    const crowdedOut = new Map<number, [Group, Filter][]>();
    for (const [group, { nodeFilter }] of queue.parked) {
      const { priority } = group.shape;
      const { kind } = nodeFilter(node);
      if (kind === "fits") this.wake(group);
      if (kind !== "unschedulable" || !snapshot.hasPodBelow(priority)) continue;
      if (!crowdedOut.get(priority)?.push([group, nodeFilter]))
        crowdedOut.set(priority, [[group, nodeFilter]]);
    }
    // The rest of the room may be had by preempting. To find that out on all nodes would cost far more.
    for (const [priority, groups] of crowdedOut) {
      withoutLesser(snapshot, node, priority, () => {
        for (const [group, nodeFilter] of groups) if (nodeFilter(node) === FITS) this.wake(group);
      });
    }
    for (const { uid } of nominations.on(nodeName)) {
      const waiting = queue.get(uid);
      if (waiting) this.wake(waiting.group);
    }
  }

  private async explainAgain(): Promise<void> {
    if (this.isExplanationDue) return;
    this.isExplanationDue = true;
    await pause(EXPLAIN_AGAIN_MS, this.parts.signal);
    this.isExplanationDue = false;
    for (const group of this.parts.queue.parked.keys()) this.wake(group);
  }

  private wake(group: Group): void {
    this.parts.queue.wake(group);
    this.parts.onWake();
  }
}
