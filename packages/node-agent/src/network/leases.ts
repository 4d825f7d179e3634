import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Ipv4Range } from "@reddwarf/core";
import { readRecord, writeRecord } from "../host/records";

/** A link is named for the low 16 bits of its address, so no two leases may agree in them. */
const SLOTS = 2 ** 16;

export const slotOf = (address: number) => address % SLOTS;
export const gatewayOf = (range: Ipv4Range) => range.first + 1;

/** Which pod has which address: one file for each, written before its link is made and removed after it is gone. */
export class Leases {
  private readonly addresses = new Map<string, number>();
  private readonly slots = new Set<number>();
  private turn = 0;

  constructor(private readonly directory: string) {
    mkdirSync(directory, { recursive: true });
    for (const uid of readdirSync(directory)) {
      const path = join(directory, uid);
      const record = uid.endsWith(".new") ? undefined : (readRecord(path) as { address: number } | undefined);
      if (record) this.hold(uid, record.address);
      else rmSync(path);
    }
  }

  get uids(): string[] {
    return [...this.addresses.keys()];
  }

  addressOf(uid: string): number | undefined {
    return this.addresses.get(uid);
  }

  /** Addresses go round in turn, so that traffic for a pod that has ended seldom reaches the next. */
  take(uid: string, range: Ipv4Range): number | undefined {
    const first = gatewayOf(range) + 1;
    const count = Math.min(range.last - first, SLOTS);
    for (let tries = 0; tries < count; tries++) {
      const address = first + ((this.turn + tries) % count);
      if (this.slots.has(slotOf(address))) continue;
      writeRecord(join(this.directory, uid), { address });
      this.hold(uid, address);
      this.turn += tries + 1;
      return address;
    }
    return undefined;
  }

  release(uid: string): void {
    const address = this.addresses.get(uid);
    if (address === undefined) return;
    rmSync(join(this.directory, uid), { force: true });
    this.addresses.delete(uid);
    this.slots.delete(slotOf(address));
  }

  private hold(uid: string, address: number): void {
    this.addresses.set(uid, address);
    this.slots.add(slotOf(address));
  }
}
