import { randomInt, randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { type QuotaCharge, timestamp } from "@reddwarf/core";
import { API_SERVER } from "../../auth/user";
import { storeUnavailable } from "../../store/errors";
import { QUOTA_TURNS } from "../../store/private-collections";
import type { Store } from "../../store/store";
import { storageKey, type StoredObject } from "../../store/stored-object";

/** The time for which this server alone may raise the usage of some namespaces. */
export interface Turn {
  /** A write that relies on this is committed only while the turn lasts. */
  readonly token: StoredObject;
  /** What the writes under way will be charged, by their storage keys. */
  readonly underWay: Map<string, QuotaCharge>;
}

/** Namespaces share a fixed number of tokens, so that none has to be cleaned up. */
const TOKENS = 256;
/** Long enough for the other server to commit the writes that it took its turn for. */
const COURTESY_MS = [10, 30] as const;

/**
 * Makes quota exact across API servers. A server takes a turn by rewriting a token, after which its cache
 * holds every write of earlier turns, and no late write of theirs can be committed. So the cache and its own
 * writes under way are the whole usage. A server that is alone takes its turn once, and keeps it.
 */
export class Turns {
  private readonly turns = new Map<string, Turn>();
  private readonly taking = new Map<string, Promise<Turn>>();

  constructor(private readonly store: Store) {}

  /** As far as this server knows. The commit has the last word. */
  held(namespace: string): Turn | undefined {
    const key = tokenKey(namespace);
    const turn = this.turns.get(key);
    return turn?.token.revision === this.store.get(key)?.revision ? turn : undefined;
  }

  take(namespace: string): Promise<Turn> {
    const key = tokenKey(namespace);
    const taking = this.taking.get(key) ?? this.rewrite(key).finally(() => this.taking.delete(key));
    this.taking.set(key, taking);
    return taking;
  }

  /** Counts a charge until the cache shows what became of its write. */
  hold(turn: Turn, key: string, charge: QuotaCharge): void {
    turn.underWay.set(key, charge);
    this.store.whenEnded(key, (isSettled) => {
      if (isSettled) turn.underWay.delete(key);
      // A write whose fate is unknown can only be ruled out by a new turn.
      else if (this.turns.get(turn.token.key) === turn) this.turns.delete(turn.token.key);
    });
  }

  private async rewrite(key: string): Promise<Turn> {
    if (this.store.get(key)) await setTimeout(randomInt(...COURTESY_MS));
    const metadata = { name: key, uid: randomUUID(), resourceVersion: "", creationTimestamp: timestamp() };
    const token = await this.store.transact(key, { author: API_SERVER.username }, () => ({
      op: "put",
      object: { metadata },
    }));
    if (!token || token.revision > this.store.revision) throw storeUnavailable();
    const turn = { token, underWay: new Map<string, QuotaCharge>() };
    this.turns.set(key, turn);
    return turn;
  }
}

function tokenKey(namespace: string): string {
  return storageKey(QUOTA_TURNS, { name: String(crc32(namespace) % TOKENS) });
}
