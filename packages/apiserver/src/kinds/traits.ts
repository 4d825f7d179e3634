import { qualifiedName } from "@reddwarf/core";
import type { Traits } from "../store/stored-object";
import { BUILT_IN_KINDS } from "./built-in";

const BY_COLLECTION = new Map<string, Traits>(
  BUILT_IN_KINDS.map((kind) => [qualifiedName(kind.resource), kind.viewOf?.stored ?? kind]),
);

/** What the store needs to know of the objects in a collection. */
export const traitsOf = (collection: string): Traits => BY_COLLECTION.get(collection) ?? {};
