import type { ListMeta, ObjectMeta, OwnerReference } from "./types.generated";

/** The metadata of an object that a server has stored. */
export interface StoredMeta extends ObjectMeta {
  name: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
}

export interface ApiObject {
  apiVersion?: string;
  kind?: string;
  metadata: StoredMeta;
}

export interface ApiList<T> {
  apiVersion?: string;
  kind?: string;
  metadata: ListMeta & { resourceVersion: string };
  items: T[];
}

/** An object as its author writes it, before a server fills in the rest. */
export type Draft<T> = Partial<Omit<T, "metadata">> & { metadata: ObjectMeta };

export interface ObjectRef {
  readonly namespace?: string;
  readonly name: string;
}

/** `namespace/name`, or the name alone for an object of the whole cluster. */
export function keyOf({ namespace, name }: ObjectRef): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function refOfKey(key: string): ObjectRef {
  const slash = key.indexOf("/");
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function controllerOf(object: { metadata: ObjectMeta }): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}
