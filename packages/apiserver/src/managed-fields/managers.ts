import { type ApiObject, apiVersionOf } from "@reddwarf/core";
import { BUILT_IN_KINDS } from "../kinds/built-in";
import type { Kind } from "../kinds/kind";
import { collectionOf, toStored } from "../kinds/storage";
import type { WriteOptions } from "../rest/options";
import { FieldManager, type OtherVersion } from "./field-manager";

export const MANAGER_LENGTH_MAX = 128;

const managers = new WeakMap<Kind, Map<string | undefined, unknown>>();

export function fieldManagerFor<T extends ApiObject>(kind: Kind<T>, subresource?: string): FieldManager<T> {
  let ofKind = managers.get(kind);
  if (!ofKind) managers.set(kind, (ofKind = new Map<string | undefined, unknown>()));
  if (!ofKind.has(subresource))
    ofKind.set(
      subresource,
      new FieldManager(kind.resource, {
        subresource,
        ignored: ignoredBy(kind, subresource),
        versions: otherVersionsOf(kind),
      }),
    );
  return ofKind.get(subresource) as FieldManager<T>;
}

function otherVersionsOf(kind: Kind): Map<string, OtherVersion> {
  const others = BUILT_IN_KINDS.filter(
    (other) => other !== kind && collectionOf(other) === collectionOf(kind),
  );
  return new Map(
    others.map(({ resource, viewOf }) => {
      const convert = (object: ApiObject) =>
        viewOf?.fromStored(toStored(kind, object)) ?? toStored(kind, object);
      return [apiVersionOf(resource), { resource, convert }];
    }),
  );
}

function ignoredBy({ status }: Kind, subresource: string | undefined): string[] {
  if (!status) return [];
  if (subresource !== "status") return ["status"];
  return ["spec", ...(status.keptMetadata ?? []).map((name) => `metadata.${name}`)];
}

/** The name that the caller gave, or else its program's: `kubectl` of `kubectl/v1.34.3 (linux/amd64)`. */
export function managerName({ fieldManager, userAgent }: WriteOptions): string {
  return fieldManager ?? (userAgent.replace(/\/.*|\p{C}/gsu, "").slice(0, MANAGER_LENGTH_MAX) || "unknown");
}
