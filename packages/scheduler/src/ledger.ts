import type { Nominations } from "./preemption/nominations";
import type { Resident } from "./snapshot/resident";
import type { Snapshot } from "./snapshot/snapshot";
import type { Waker } from "./waker";

/** Takes and frees room on nodes, and tells the pods that wait. */
export class Ledger {
  constructor(
    private readonly snapshot: Snapshot,
    private readonly nominations: Nominations,
    private readonly waker: Waker,
  ) {}

  charge(pod: Resident): void {
    const charged = this.snapshot.pods.get(pod.uid);
    if (charged?.equals(pod)) return;
    this.snapshot.addPod(pod);
    this.waker.left(charged);
    this.waker.changed({ kind: "pod-added", pod });
  }

  release(uid: string): void {
    this.waker.left(this.snapshot.removePod(uid));
  }

  dropNomination(uid: string): void {
    this.waker.left(this.nominations.remove(uid));
  }
}
