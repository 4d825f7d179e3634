// In an update, a value is compared with the one that stood in its place before.
import { getOwn, isJsonObject, type Json } from "@reddwarf/core";
import type { SchemaNode } from "../schema/node";
import { identityOfItems } from "../schema/shape";

export function earlierField(old: Json | undefined, key: string): Json | undefined {
  return isJsonObject(old) ? getOwn(old, key) : undefined;
}

/** Only the items of a list with keys have a past. */
export function earlierItems(list: SchemaNode, old: Json | undefined): (item: Json) => Json | undefined {
  const identify =
    Array.isArray(old) && list.schema["x-kubernetes-list-type"] === "map" && identityOfItems(list);
  if (!identify) return () => undefined;
  const byIdentity = new Map(old.map((item) => [identify(item), item]));
  return (item) => byIdentity.get(identify(item));
}
