interface Heard {
  atMs: number;
  /** Whether its pods have been given up already. Such a node says nothing about a new outage. */
  isLost: boolean;
}

/** When each node was last heard from, by our own clock: a node's clock may be wrong by any amount. */
export class Heartbeats {
  private readonly nodes = new Map<string, Heard>();
  private outageEndedAtMs = -Infinity;

  constructor(readonly graceMs: number) {}

  /** A node that is new to us gets a whole grace period, however old its last heartbeat looks. */
  track(name: string, isLost: boolean, nowMs: number): void {
    this.nodes.set(name, { atMs: this.nodes.get(name)?.atMs ?? nowMs, isLost });
  }

  forget(name: string): void {
    this.nodes.delete(name);
  }

  hear(name: string, nowMs: number): void {
    const heard = this.nodes.get(name);
    if (!heard) return;
    if (nowMs - heard.atMs >= this.graceMs && this.areMostSilentFor(this.graceMs, nowMs))
      this.outageEndedAtMs = nowMs;
    heard.atMs = nowMs;
  }

  /** What remains of a node's grace period. Zero or less once it is silent. */
  graceLeftMs(name: string, nowMs: number): number {
    return (this.nodes.get(name)?.atMs ?? nowMs) + this.graceMs - nowMs;
  }

  /**
   * When most nodes are silent, the fault is more likely in the network or the control plane than in them.
   * Their heartbeats are staggered, so the others count from half the grace period. After an outage the
   * stragglers get a new one.
   */
  isOutage(nowMs: number): boolean {
    return nowMs - this.outageEndedAtMs < this.graceMs || this.areMostSilentFor(this.graceMs / 2, nowMs);
  }

  private areMostSilentFor(durationMs: number, nowMs: number): boolean {
    let lead = 0;
    for (const { atMs, isLost } of this.nodes.values())
      if (!isLost) lead += nowMs - atMs >= durationMs ? 1 : -1;
    return lead > 0;
  }
}
