import type { ApiObject } from "./object";
import type { OwnerReference } from "./types.generated";

declare const objectType: unique symbol;

/** Where a kind lives in the API. The type parameter lets a client's calls return typed objects. */
export interface Resource<T = ApiObject> {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly [objectType]?: T;
}

export function apiVersionOf({ group, version }: Pick<Resource, "group" | "version">): string {
  return group ? `${group}/${version}` : version;
}

/** `deployments.apps`: the same for every version of a kind. */
export function qualifiedName({ group, plural }: Pick<Resource, "group" | "plural">): string {
  return group ? `${plural}.${group}` : plural;
}

/** The reference that makes `owner` the controller of another object. */
export function controllerReference<T extends ApiObject>(resource: Resource<T>, owner: T): OwnerReference {
  const { name, uid } = owner.metadata;
  const apiVersion = apiVersionOf(resource);
  return { apiVersion, kind: resource.kind, name, uid, controller: true, blockOwnerDeletion: true };
}
