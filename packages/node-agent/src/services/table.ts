import { jsonEqual } from "@reddwarf/core";
import { type Frontend, frontendKey } from "./forwarder";

export interface Owner {
  /** Such as `Service default/web`. */
  readonly name: string;
  /** Its creationTimestamp. */
  readonly since: string;
}

/** Two owners want one frontend. */
export interface Clash {
  readonly frontend: Frontend;
  readonly winner: string;
  readonly loser: string;
}

interface Claim extends Owner {
  readonly frontend: Frontend;
}

/** Who has which frontend. A change costs what its owner has, however large the table is. */
export class FrontendTable {
  /** By key, with the winner first. */
  private readonly claims = new Map<string, Claim[]>();
  private readonly keysByOwner = new Map<string, string[]>();
  private readonly served = new Map<string, Frontend>();
  private readonly touched = new Set<string>();

  /** As of the last `takeChanges`. */
  get frontends(): ReadonlyMap<string, Frontend> {
    return this.served;
  }

  ownerOf(key: string): string | undefined {
    return this.claims.get(key)?.[0]?.name;
  }

  /** Replaces all that an owner asks for. Where it asks for one twice, the first counts. */
  set(owner: Owner, frontends: readonly Frontend[]): Clash[] {
    this.remove(owner.name);
    const wanted = new Map(frontends.toReversed().map((frontend) => [frontendKey(frontend), frontend]));
    if (wanted.size > 0) this.keysByOwner.set(owner.name, [...wanted.keys()]);
    return [...wanted].flatMap(([key, frontend]) => {
      const claim = { ...owner, frontend };
      const rivals = this.claims.get(key) ?? [];
      this.claims.set(key, [...rivals, claim].sort(byRight));
      this.touched.add(key);
      const [holder] = rivals;
      if (!holder) return [];
      const [winner, loser] = byRight(claim, holder) < 0 ? [claim, holder] : [holder, claim];
      return { frontend, winner: winner.name, loser: loser.name };
    });
  }

  remove(ownerName: string): void {
    for (const key of this.keysByOwner.get(ownerName) ?? []) {
      const rest = this.claims.get(key)?.filter(({ name }) => name !== ownerName) ?? [];
      if (rest.length > 0) this.claims.set(key, rest);
      else this.claims.delete(key);
      this.touched.add(key);
    }
    this.keysByOwner.delete(ownerName);
  }

  /** What differs since the last call. Undefined stands for a frontend that is gone. */
  takeChanges(): Map<string, Frontend | undefined> {
    const changes = new Map<string, Frontend | undefined>();
    for (const key of this.touched) {
      const frontend = this.claims.get(key)?.[0]?.frontend;
      if (jsonEqual(frontend, this.served.get(key))) continue;
      changes.set(key, frontend);
      if (frontend) this.served.set(key, frontend);
      else this.served.delete(key);
    }
    this.touched.clear();
    return changes;
  }
}

/** No `externalIPs` can take over a cluster IP. Else the elder wins, so that all nodes agree. */
function byRight(a: Claim, b: Claim): number {
  const rank = ({ frontend, since, name }: Claim) => `${frontend.isInternal ? 0 : 1} ${since} ${name}`;
  return rank(a) < rank(b) ? -1 : 1;
}
