// How the objects of a kind get into the store and out of it.
import { type ApiObject, type ObjectRef, qualifiedName, type Resource } from "@reddwarf/core";
import type { Selection } from "../store/cache/selection";
import type { Store } from "../store/store";
import { storageKey, type StoredObject } from "../store/stored-object";
import type { Kind } from "./kind";

export function collectionOf(kind: Kind): string {
  return qualifiedName((kind.viewOf?.stored ?? kind).resource);
}

export function keyFor(kind: Kind, ref: ObjectRef): string {
  return storageKey(collectionOf(kind), kind.resource.namespaced ? ref : { name: ref.name });
}

/** A fresh copy, which the caller may change. */
export function fromStored<T extends ApiObject>(kind: Kind<T>, stored: StoredObject): T {
  return kind.viewOf ? kind.viewOf.fromStored(stored.parse()) : (stored.parse() as T);
}

export function toStored<T extends ApiObject>(kind: Kind<T>, object: T): ApiObject {
  return kind.viewOf ? kind.viewOf.toStored(object) : object;
}

/** A stored object as a client of this kind gets it. Only custom kinds may show another. */
export async function readOne({ custom }: Kind, stored: StoredObject): Promise<StoredObject> {
  return (await custom?.read([stored]))?.[0] ?? stored;
}

/** From this server's cache, for authorization and admission to consult. The object must not be changed. */
export function lookUp<T extends ApiObject>(
  store: Store,
  resource: Resource<T>,
  ref: ObjectRef,
): T | undefined {
  return store.get(storageKey(qualifiedName(resource), ref))?.shared as T | undefined;
}

/** Like `lookUp`. The parsed objects stay in memory, so this is for kinds that have few. */
export function lookUpAll<T extends ApiObject>(
  store: Store,
  resource: Resource<T>,
  selection: Selection = {},
): T[] {
  return store.select(qualifiedName(resource), selection).map((stored) => stored.shared as T);
}
