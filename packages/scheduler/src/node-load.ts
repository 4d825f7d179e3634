import type { Footprint, HostPort } from "./pod-shape";

/** What the pods on one node take together, those whose binding is in flight included. */
export class NodeLoad {
  private readonly pods = new Map<string, Footprint>();
  private readonly totals = new Map<string, number>();
  private ports: readonly HostPort[] = [];

  get isEmpty(): boolean {
    return this.pods.size === 0;
  }

  get hostPorts(): readonly HostPort[] {
    return this.ports;
  }

  requested(resource: string): number {
    return this.totals.get(resource) ?? 0;
  }

  footprintOf(uid: string): Footprint | undefined {
    return this.pods.get(uid);
  }

  add(uid: string, footprint: Footprint): void {
    this.remove(uid);
    this.pods.set(uid, footprint);
    this.count(footprint);
  }

  remove(uid: string): void {
    const footprint = this.pods.get(uid);
    if (!footprint) return;
    this.pods.delete(uid);
    // A sum past 2^53 was rounded, and subtracting from it would leave the error behind for good.
    const isExact = footprint.requests.every(([resource]) => Number.isSafeInteger(this.requested(resource)));
    if (isExact && footprint.hostPorts.length === 0) {
      for (const [resource, amount] of footprint.requests) this.adjust(resource, -amount);
      return;
    }
    this.totals.clear();
    this.ports = [];
    for (const remaining of this.pods.values()) this.count(remaining);
  }

  private count({ requests, hostPorts }: Footprint): void {
    for (const [resource, amount] of requests) this.adjust(resource, amount);
    if (hostPorts.length > 0) this.ports = [...this.ports, ...hostPorts];
  }

  private adjust(resource: string, amount: number): void {
    this.totals.set(resource, this.requested(resource) + amount);
  }
}
