import { keyOf, type Pod } from "@reddwarf/core";
import type { Placement } from "../placement";
import type { Evictor } from "./evictor";
import { type Candidate, findCandidates, leastHarmful, tryOn } from "./victims";

/** Decides whom to evict for a pod that fits nowhere, and remembers who has been told to go. */
export class Preemptor {
  private readonly doomed = new Set<string>();

  constructor(private readonly evictor: Pick<Evictor, "evict">) {}

  choose(placement: Placement, nominated: string | undefined): Candidate | undefined {
    return this.waitsOn(placement, nominated) ?? leastHarmful(this.candidates(placement));
  }

  /** A pod that has preempted on `nominated` evicts nobody else while its victims there are still leaving. */
  waitsOn(placement: Placement, nominated: string | undefined): Candidate | undefined {
    const node = placement.snapshot.node(nominated ?? "");
    const staysOn = node && tryOn(node, placement, [], this.doomed);
    return staysOn?.victims.length === 0 ? staysOn : undefined;
  }

  candidates(placement: Placement): Candidate[] {
    return findCandidates(placement, this.doomed);
  }

  /** Resolves with the cause if an eviction failed. */
  async evict({ victims }: Candidate, preemptor: Pod): Promise<string | undefined> {
    const causes = victims.map((victim) => {
      this.doomed.add(victim.uid);
      return this.evictor.evict(victim, preemptor).catch((error: unknown) => {
        this.doomed.delete(victim.uid);
        return `preempting ${keyOf(victim)} failed: ${String(error)}`;
      });
    });
    return (await Promise.all(causes)).find((cause) => typeof cause === "string");
  }

  forget(uid: string): void {
    this.doomed.delete(uid);
  }
}
