import { isAlreadyExists, isConflict, keyOf, type Lease, Leases } from "@reddwarf/core";
import { pause } from "../backoff";
import { Client } from "../client";
import type { ClientConfig } from "../kubeconfig";
import type { Logger } from "../logger";
import { aborted } from "../work-queue";
import { newIdentity } from "./identity";
import { heldBy, isFreeFor, released } from "./lease";
import { standBy } from "./stand-by";

export interface Election {
  readonly lease: { readonly namespace: string; readonly name: string };
  /** No two running candidates may share one. A new one is made unless it is given. */
  readonly identity?: string;
  /** How long others wait for a silent leader, which itself stops after two thirds of that. 15 s unless given. */
  readonly leaseMs?: number;
  /** Told each time that this candidate begins to wait, and for whom. */
  readonly onStandBy?: (leader: string) => void;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** The lease as we last wrote it, and when we began that write. */
interface Held {
  readonly lease: Lease;
  readonly sinceMs: number;
}

const RELEASE_MS_MAX = 1000;

/**
 * Runs `lead` whenever this process holds the lease, with a signal that fires when it must stop. After a lost
 * lease it stands by for the next term. Settles as `lead` does if that ends of itself, and resolves once the
 * election's own signal has fired. Either way the lease is first given up.
 */
export async function whileLeader(
  config: ClientConfig,
  election: Election,
  lead: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  // A client of its own: the leader's may be busy, and is closed before the lease is released.
  const client = new Client(config, { userAgent: "leader-election" });
  const candidate = new Candidate(client, election);
  try {
    for (let held = await candidate.campaign(); held; held = await candidate.campaign()) {
      if ((await candidate.serve(held, lead)) === "finished") return;
    }
  } finally {
    client.close();
  }
}

class Candidate {
  private readonly identity: string;
  private readonly leaseMs: number;
  private readonly stopping: Promise<void>;

  constructor(
    private readonly client: Client,
    private readonly election: Election,
  ) {
    this.identity = election.identity ?? newIdentity();
    this.leaseMs = election.leaseMs ?? 15_000;
    this.stopping = aborted(election.signal);
  }

  /** Resolves with the lease, or without it when stopped. */
  async campaign(): Promise<Held | undefined> {
    const { signal } = this.election;
    for (let lastFailure = ""; !signal.aborted;) {
      try {
        const held = await Promise.race([this.take(), this.stopping]);
        // After a slow answer, the lease may be another's already.
        if (held && this.msLeft(held) > 0) return held;
      } catch (error) {
        if (isConflict(error) || isAlreadyExists(error)) continue;
        if (String(error) !== lastFailure) this.log("warn", "cannot take the lease; retrying", error);
        lastFailure = String(error);
        await pause(this.leaseMs / 30, signal);
      }
    }
    return undefined;
  }

  async serve(first: Held, lead: (signal: AbortSignal) => Promise<void>): Promise<"finished" | "deposed"> {
    const [term, renewals] = [new AbortController(), new AbortController()];
    const end = () => term.abort();
    this.election.signal.addEventListener("abort", end);
    if (this.election.signal.aborted) end();
    // The lease is kept while the leader winds down, so that two never overlap.
    const renewing = this.renew(first, renewals.signal, end);
    const isDeposed = () => term.signal.aborted && !this.election.signal.aborted;
    this.log("info", "leading");
    try {
      await lead(term.signal);
      return isDeposed() ? "deposed" : "finished";
    } catch (error) {
      // Requests that were in flight fail when a term ends.
      if (isDeposed()) return "deposed";
      throw error;
    } finally {
      this.election.signal.removeEventListener("abort", end);
      if (isDeposed()) this.log("warn", "lost the lease; standing by");
      end();
      renewals.abort();
      await within(RELEASE_MS_MAX, renewing.then(this.release));
    }
  }

  private async take(): Promise<Held | undefined> {
    const found = await this.client.find(Leases, this.election.lease);
    const { logger, signal, onStandBy } = this.election;
    if (!found || isFreeFor(this.identity, found)) return this.write(found);
    const leader = found.spec.holderIdentity ?? "";
    logger.info({ lease: keyOf(found.metadata), leader }, "standing by");
    onStandBy?.(leader);
    const lease = await standBy(found, this.identity, { client: this.client, logger, signal });
    return signal.aborted ? undefined : this.write(lease);
  }

  /** Fails with a conflict unless the lease is still as given. */
  private async write(current: Lease | undefined): Promise<Held> {
    const sinceMs = performance.now();
    const spec = heldBy(this.identity, this.leaseMs, current?.spec);
    const lease = await (current
      ? this.client.update(Leases, { ...current, spec })
      : this.client.create(Leases, { metadata: this.election.lease, spec }));
    return { lease, sinceMs };
  }

  private msLeft({ sinceMs }: Held): number {
    return sinceMs + (this.leaseMs * 2) / 3 - performance.now();
  }

  /** Until the signal fires or the lease is lost. Resolves with the lease if it is still ours. */
  private async renew(first: Held, signal: AbortSignal, onLost: () => void): Promise<Held | undefined> {
    let held: Held | undefined = first;
    const isOver = () => signal.aborted;
    while (held && !isOver()) {
      await pause(this.msLeft(held) - this.leaseMs / 3, signal);
      if (!isOver()) held = await this.renewInTime(held, signal);
    }
    if (!held) onLost();
    return held;
  }

  private async renewInTime(held: Held, signal: AbortSignal): Promise<Held | undefined> {
    for (let isFirstTry = true; this.msLeft(held) > 0 && !signal.aborted; isFirstTry = false) {
      try {
        return await within(this.msLeft(held), isFirstTry ? this.write(held.lease) : this.rewrite());
      } catch (error) {
        this.log("debug", "could not renew the lease", error);
        if (!isConflict(error)) await pause(Math.min(this.leaseMs / 30, this.msLeft(held)), signal);
      }
    }
    return undefined;
  }

  /** A write whose answer was lost may have been made. */
  private async rewrite(): Promise<Held | undefined> {
    const lease = await this.client.find(Leases, this.election.lease);
    return lease && lease.spec.holderIdentity !== this.identity ? undefined : this.write(lease);
  }

  private readonly release = async (held: Held | undefined): Promise<void> => {
    if (!held) return;
    const lease = { ...held.lease, spec: released(held.lease.spec) };
    await this.client.update(Leases, lease).catch((error: unknown) => {
      this.log("debug", "could not release the lease", error);
    });
  };

  private log(level: keyof Logger, message: string, error?: unknown): void {
    const cause = error instanceof Error ? { error: String(error) } : {};
    this.election.logger[level]({ lease: keyOf(this.election.lease), ...cause }, message);
  }
}

/** Resolves with undefined if `work` takes too long. */
async function within<T>(limitMs: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, limitMs, undefined)));
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}
