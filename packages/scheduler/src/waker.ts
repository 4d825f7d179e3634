import { pause } from "@reddwarf/client";
import { diagnose } from "./evaluation";
import type { Placement } from "./placement";
import { allOf, type Filter, FITS, unresolvable } from "./plugins/plugin";
import type { Nominations } from "./preemption/nominations";
import type { Group, Parking, Queue } from "./queue";
import type { Change } from "./snapshot/change";
import type { Resident } from "./snapshot/resident";
import type { NodeInfo, Snapshot } from "./snapshot/snapshot";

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
  const { message, blockers } = diagnose(placement);
  if (obstacle) return { message, blockers, nodeFilter: () => unresolvable(message) };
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
    const lowest = lowestPriorityOn(node);
    for (const [group, { nodeFilter }] of queue.parked) {
      const { kind } = nodeFilter(node);
      // The rest of the room may be had by preempting.
      if (kind === "fits" || (kind === "unschedulable" && lowest < group.shape.priority)) this.wake(group);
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

function lowestPriorityOn({ load }: NodeInfo): number {
  let lowest = Infinity;
  for (const { priority } of load.pods) lowest = Math.min(lowest, priority);
  return lowest;
}
