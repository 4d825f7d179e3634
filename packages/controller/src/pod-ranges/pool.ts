import { Ipv4Range } from "@reddwarf/core";

const NODE_PREFIX_LENGTH = 24;

/** The parts of `--pod-cidr`, and who holds them. A range that is smaller than a node's is one part. */
export class RangePool {
  private readonly part: Ipv4Range;
  /** For each part, how many hold any of it. Ranges that were set by hand may have any size, and overlap. */
  private readonly holderCounts: Uint32Array;
  private readonly held = new Map<string, Ipv4Range>();
  private free: number;
  private next = 0;

  constructor(readonly whole: Ipv4Range) {
    this.part = new Ipv4Range(whole.first, Math.max(whole.prefixLength, NODE_PREFIX_LENGTH));
    this.free = whole.size / this.part.size;
    this.holderCounts = new Uint32Array(this.free);
  }

  get freeCount(): number {
    return this.free;
  }

  /** The holder's range, or else a free one. They go round in turn, so one that was just freed comes last. */
  take(holder: string): Ipv4Range | undefined {
    const held = this.held.get(holder);
    if (held || this.free === 0) return held;
    const ahead = this.holderCounts.indexOf(0, this.next);
    const index = ahead >= 0 ? ahead : this.holderCounts.indexOf(0);
    const range = new Ipv4Range(this.whole.first + index * this.part.size, this.part.prefixLength);
    this.next = index + 1;
    this.hold(holder, range);
    return range;
  }

  /** In place of what it held before. */
  hold(holder: string, range: Ipv4Range): void {
    this.release(holder);
    this.held.set(holder, range);
    this.count(range, 1);
  }

  release(holder: string): void {
    const range = this.held.get(holder);
    this.held.delete(holder);
    if (range) this.count(range, -1);
  }

  private count(range: Ipv4Range, change: number): void {
    const { whole, part, holderCounts } = this;
    const indexOf = (address: number) => Math.floor((address - whole.first) / part.size);
    const last = indexOf(Math.min(range.last, whole.last));
    for (let index = indexOf(Math.max(range.first, whole.first)); index <= last; index++) {
      const before = holderCounts[index] ?? 0;
      holderCounts[index] = before + change;
      if (before === 0 || before + change === 0) this.free -= change;
    }
  }
}
