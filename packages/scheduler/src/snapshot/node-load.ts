import type { HostPort } from "@reddwarf/core";
import type { Footprint } from "../pod-shape";
import { Amounts } from "./amounts";
import type { Resident } from "./resident";

/** What the pods on one node take together, those whose binding is in flight included. */
export class NodeLoad {
  private readonly residents: Resident[] = [];
  private totals = new Amounts();
  private ports: readonly HostPort[] = [];

  get pods(): readonly Resident[] {
    return this.residents;
  }

  get hostPorts(): readonly HostPort[] {
    return this.ports;
  }

  requested(resource: string): number {
    return this.totals.get(resource);
  }

  add(pod: Resident): void {
    this.residents.push(pod);
    this.count(pod);
  }

  remove(pod: Resident): void {
    this.residents.splice(this.residents.indexOf(pod), 1);
    // A sum past 2^53 was rounded, and subtracting from it would leave the error behind for good.
    const isExact = pod.requests.every(([resource]) => Number.isSafeInteger(this.requested(resource)));
    if (isExact && pod.hostPorts.length === 0) {
      for (const [resource, amount] of pod.requests) this.totals.add(resource, -amount);
      return;
    }
    this.totals = new Amounts();
    this.ports = [];
    for (const remaining of this.residents) this.count(remaining);
  }

  private count({ requests, hostPorts }: Footprint): void {
    for (const [resource, amount] of requests) this.totals.add(resource, amount);
    if (hostPorts.length > 0) this.ports = [...this.ports, ...hostPorts];
  }
}
