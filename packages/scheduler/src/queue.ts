import type { Pod } from "@reddwarf/core";
import type { Diagnosis } from "./evaluation";
import { Heap } from "./heap";
import type { Filter } from "./plugins/plugin";
import type { PodShape } from "./pod-shape";

export interface Waiting {
  pod: Pod;
  readonly group: Group;
  readonly arrival: number;
}

/** Why a group fits nowhere, and what to try on a node that has changed. */
export interface Parking extends Diagnosis {
  readonly nodeFilter: Filter;
}

/** Waiting pods of one shape, in order of arrival. If one fits nowhere, none does. */
export class Group {
  readonly members = new Set<Waiting>();
  /** The arrival that it has its place in the queue by. Undefined while it has none. */
  turn: number | undefined;
  /** The message that all of its pods have been given. */
  told: string | undefined;
  private first: Waiting | undefined;
  /** Kept, since a new iterator would step over every member that has left. */
  private readonly rest = this.members.values();

  constructor(
    readonly key: string,
    readonly shape: PodShape,
  ) {}

  get head(): Waiting | undefined {
    if (!this.first || !this.members.has(this.first)) this.first = this.rest.next().value;
    return this.first;
  }
}

/** The pods that need a node. A group that fits nowhere is parked, and costs nothing until it could fit. */
export class Queue {
  private readonly waiting = new Map<string, Waiting>();
  private readonly groups = new Map<string, Group>();
  private readonly line = new Heap<Group>(
    (a, b) => (b.shape.priority - a.shape.priority || (a.turn ?? 0) - (b.turn ?? 0)) < 0,
  );
  private readonly parkings = new Map<Group, Parking>();
  /** The parked groups that have blockers. */
  private readonly blockings = new Map<Group, Parking>();
  private arrivals = 0;

  get size(): number {
    return this.waiting.size;
  }

  get parked(): ReadonlyMap<Group, Parking> {
    return this.parkings;
  }

  get blocked(): ReadonlyMap<Group, Parking> {
    return this.blockings;
  }

  get(uid: string): Waiting | undefined {
    return this.waiting.get(uid);
  }

  /** A pod that waits already keeps its place, unless its shape has changed. One that is `alone` shares no group. */
  add(pod: Pod, shape: PodShape, alone = false): Group {
    const { uid } = pod.metadata;
    const key = alone ? shape.key + uid : shape.key;
    const known = this.waiting.get(uid);
    if (known?.group.key === key) {
      known.pod = pod;
      return known.group;
    }
    this.remove(uid);
    const group = this.groups.get(key) ?? new Group(key, shape);
    const member = { pod, group, arrival: known?.arrival ?? this.arrivals++ };
    group.members.add(member);
    this.groups.set(key, group);
    this.waiting.set(uid, member);
    if (this.parkings.has(group)) return group;
    group.told = undefined;
    this.lineUp(group);
    return group;
  }

  remove(uid: string): void {
    const member = this.waiting.get(uid);
    if (!member) return;
    const { group } = member;
    this.waiting.delete(uid);
    group.members.delete(member);
    if (group.members.size > 0) return;
    this.groups.delete(group.key);
    this.unpark(group);
  }

  /** The pod whose turn it is, by priority and then by arrival, until it is removed or parked. */
  next(): Waiting | undefined {
    for (let group = this.line.top; group; group = this.line.top) {
      const head = this.parkings.has(group) ? undefined : group.head;
      if (head && head.arrival === group.turn) return head;
      this.line.dropTop();
      group.turn = undefined;
      if (head) this.lineUp(group);
    }
    return undefined;
  }

  park(group: Group, parking: Parking): void {
    this.parkings.set(group, parking);
    if (parking.blockers.length > 0) this.blockings.set(group, parking);
  }

  wake(group: Group): void {
    this.unpark(group);
    this.lineUp(group);
  }

  private unpark(group: Group): void {
    this.parkings.delete(group);
    this.blockings.delete(group);
  }

  private lineUp(group: Group): void {
    if (group.turn !== undefined) return;
    group.turn = group.head?.arrival;
    this.line.push(group);
  }
}
