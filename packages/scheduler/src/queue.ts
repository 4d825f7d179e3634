import type { Pod } from "@reddwarf/core";
import type { Filter } from "./plugins/plugin";
import type { PodShape } from "./pod-shape";
import type { NodeInfo } from "./snapshot";

/** Waiting pods of one shape and priority, in order of arrival. If one fits nowhere, none does. */
export interface Group {
  readonly key: string;
  readonly shape: PodShape;
  readonly priority: number;
  readonly members: Set<Waiting>;
}

export interface Waiting {
  pod: Pod;
  readonly group: Group;
  readonly arrival: number;
}

/** The pods that need a node. A group that fits nowhere is parked, and costs nothing until it could fit. */
export class Queue {
  private readonly waiting = new Map<string, Waiting>();
  private readonly groups = new Map<string, Group>();
  private readonly active = new Set<Group>();
  private readonly parked = new Map<Group, Filter>();
  private arrivals = 0;

  get size(): number {
    return this.waiting.size;
  }

  get hasActive(): boolean {
    return this.active.size > 0;
  }

  get hasParked(): boolean {
    return this.parked.size > 0;
  }

  /** A pod that waits already keeps its place, unless its shape has changed. */
  add(pod: Pod, shape: PodShape): void {
    const { uid } = pod.metadata;
    const priority = pod.spec.priority ?? 0;
    const key = `${priority}${JSON.stringify(shape)}`;
    const known = this.waiting.get(uid);
    if (known?.group.key === key) {
      known.pod = pod;
      return;
    }
    this.remove(uid);
    const group = this.groups.get(key) ?? { key, shape, priority, members: new Set() };
    const member = { pod, group, arrival: this.arrivals++ };
    group.members.add(member);
    this.groups.set(key, group);
    this.waiting.set(uid, member);
    this.activate(group);
  }

  remove(uid: string): void {
    const member = this.waiting.get(uid);
    if (!member) return;
    const { group } = member;
    this.waiting.delete(uid);
    group.members.delete(member);
    if (group.members.size > 0) return;
    this.groups.delete(group.key);
    this.active.delete(group);
    this.parked.delete(group);
  }

  /** Up to `count` pods, by priority and then by arrival. It skips a group that is parked along the way. */
  *next(count: number): Iterable<Waiting> {
    const heads: Waiting[] = [];
    for (const { members } of this.active) {
      const end = heads.length + count;
      for (const member of members) if (heads.push(member) === end) break;
    }
    heads.sort((a, b) => b.group.priority - a.group.priority || a.arrival - b.arrival);
    for (const member of heads.slice(0, count)) if (this.active.has(member.group)) yield member;
  }

  /** Sets a group aside until `wakeFor` is given a node that passes `filter`. */
  park(group: Group, filter: Filter): void {
    this.active.delete(group);
    this.parked.set(group, filter);
  }

  wakeFor(node: NodeInfo): void {
    for (const [group, filter] of this.parked) if (filter(node).kind === "fits") this.activate(group);
  }

  wakeAll(): void {
    for (const group of this.parked.keys()) this.activate(group);
  }

  private activate(group: Group): void {
    this.parked.delete(group);
    this.active.add(group);
  }
}
