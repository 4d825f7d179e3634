import { type ApiObject, apiVersionOf, cloneJson } from "@reddwarf/core";
import { BUILT_IN_KINDS } from "../../kinds/built-in";
import { convert } from "../../kinds/convert";
import type { Kind } from "../../kinds/kind";
import { collectionOf, toStored } from "../../kinds/storage";
import type { Reviewed, Version } from "./review";

/** The other versions in which the objects of a kind are served. */
export function equivalentsOf(kind: Kind): Version[] {
  const { resource, custom } = kind;
  if (!custom) {
    return BUILT_IN_KINDS.filter(
      (other) => other.resource !== resource && collectionOf(other) === collectionOf(kind),
    ).map((other) => ({ resource: other.resource, to: between(kind, other), from: between(other, kind) }));
  }
  return custom.servedVersions
    .filter((version) => version !== resource.version)
    .map((version) => ({
      resource: { ...resource, version },
      to: (object) => custom.convert(object as ApiObject, apiVersionOf({ ...resource, version })),
      from: (object) => custom.convert(object as ApiObject, apiVersionOf(resource)),
    }));
}

function between(source: Kind, target: Kind): (object: Reviewed) => Reviewed {
  return (object) => {
    const given = convert(source.resource, cloneJson(object));
    source.setDefaults?.(given);
    const stored = toStored(source, given);
    return target.viewOf ? target.viewOf.fromStored(stored) : stored;
  };
}
