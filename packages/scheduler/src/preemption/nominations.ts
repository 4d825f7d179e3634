import type { Resident } from "../snapshot/resident";
import type { Snapshot } from "../snapshot/snapshot";

/** Holds room for pods that wait for their victims to go, against all pods but those of a higher priority. */
export class Nominations {
  private readonly nominees = new Map<string, Resident>();
  /** The priority that the snapshot is set up for, if any. */
  private shownTo: number | undefined;

  constructor(private readonly snapshot: Snapshot) {}

  nodeOf(uid: string): string | undefined {
    return this.nominees.get(uid)?.nodeName;
  }

  on(nodeName: string): Resident[] {
    return [...this.nominees.values()].filter((nominee) => nominee.nodeName === nodeName);
  }

  add(pod: Resident): void {
    const nominee = pod.with({ state: "nominated" });
    this.nominees.set(pod.uid, nominee);
    this.snapshot.addPod(nominee);
    this.shownTo = undefined;
  }

  remove(uid: string): Resident | undefined {
    const nominee = this.nominees.get(uid);
    if (this.nominees.delete(uid)) this.snapshot.removePod(uid);
    return nominee;
  }

  /** Leaves in the snapshot just the nominees that a pod of this priority must leave room for. */
  showTo(priority: number): void {
    if (this.shownTo === priority) return;
    this.shownTo = priority;
    for (const [uid, nominee] of this.nominees) {
      if (nominee.priority < priority) this.snapshot.removePod(uid);
      else if (!this.snapshot.pods.has(uid)) this.snapshot.addPod(nominee);
    }
  }
}
