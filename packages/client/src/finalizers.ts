import type { ApiObject, Resource } from "@reddwarf/core";
import { type Client, ignoreNotFound } from "./client";

/** Resolves with the object as it then is. A conflict means that `object` was out of date. */
export async function addFinalizer<T extends ApiObject>(
  client: Client,
  resource: Resource<T>,
  object: T,
  name: string,
): Promise<T> {
  const { finalizers = [] } = object.metadata;
  return finalizers.includes(name) ? object : setFinalizers(client, resource, object, [...finalizers, name]);
}

/** Resolves with the object's last state, or undefined if it was already gone. */
export async function removeFinalizer<T extends ApiObject>(
  client: Client,
  resource: Resource<T>,
  object: T,
  name: string,
): Promise<T | undefined> {
  const { finalizers = [] } = object.metadata;
  if (!finalizers.includes(name)) return object;
  const others = finalizers.filter((other) => other !== name);
  return setFinalizers(client, resource, object, others).catch(ignoreNotFound);
}

function setFinalizers<T extends ApiObject>(
  client: Client,
  resource: Resource<T>,
  { metadata }: T,
  finalizers: readonly string[],
): Promise<T> {
  // The patch replaces the whole list, so it must not land on one that someone else has changed.
  const { resourceVersion } = metadata;
  return client.patch(resource, metadata, { metadata: { finalizers, resourceVersion } });
}
