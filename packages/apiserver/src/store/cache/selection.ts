import { type FieldRequirement, type LabelRequirement, matchesFields, matchesLabels } from "@reddwarf/core";
import { NODE_FIELD, type StoredObject } from "../stored-object";

/** Which objects of a collection a list or a watch is about. */
export interface Selection {
  readonly namespace?: string;
  readonly labels?: readonly LabelRequirement[];
  readonly fields?: readonly FieldRequirement[];
}

export function isSelected({ namespace, labels, fields }: Selection, object: StoredObject): boolean {
  if (namespace !== undefined && namespace !== object.namespace) return false;
  if (labels && !matchesLabels(labels, object.labels)) return false;
  return !fields || matchesFields(fields, (name) => object.field(name));
}

/** Objects and watchers are filed in buckets, so that each finds the other without a search. */
export const EVERYTHING = "*";
export const namespaceBucket = (namespace: string): string => `namespace/${namespace}`;
export const nodeBucket = (nodeName: string): string => `node/${nodeName}`;

/** The smallest bucket that holds all of a selection. */
export function bucketOf({ namespace, fields }: Selection): string {
  const onNode = fields?.find(({ field, negated }) => field === NODE_FIELD && !negated);
  if (onNode) return nodeBucket(onNode.value);
  return namespace === undefined ? EVERYTHING : namespaceBucket(namespace);
}

export class Buckets<T> {
  private readonly buckets = new Map<string, Set<T>>();

  get(bucket: string): Iterable<T> {
    return this.buckets.get(bucket) ?? [];
  }

  all(): T[] {
    return [...this.buckets.values()].flatMap((members) => [...members]);
  }

  add(bucket: string, member: T): void {
    const members = this.buckets.get(bucket);
    if (members) members.add(member);
    else this.buckets.set(bucket, new Set([member]));
  }

  delete(bucket: string, member: T): void {
    const members = this.buckets.get(bucket);
    if (members?.delete(member) && members.size === 0) this.buckets.delete(bucket);
  }
}
