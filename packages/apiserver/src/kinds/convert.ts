import { apiVersionOf, type Resource } from "@reddwarf/core";
import { normalize } from "../schema/normalize";
import { structOf } from "../schema/table";

/** Makes an object of another version from a draft of it. Fields which that version lacks are dropped. */
export function convert<T>(resource: Resource<T>, draft: object): T {
  const typed = { ...draft, kind: resource.kind, apiVersion: apiVersionOf(resource) };
  return normalize(structOf(resource), typed).object as T;
}
