import { type ApiObject, apiVersionOf, type ParamKind, type ParamRef, qualifiedName } from "@reddwarf/core";
import { BUILT_IN_KINDS } from "../../kinds/built-in";
import type { Kind } from "../../kinds/kind";
import { collectionOf, fromStored, keyFor, readOne } from "../../kinds/storage";
import type { Endpoint } from "../../rest/request";
import type { Store } from "../../store/store";
import { selects } from "./matching";

/** A policy or a binding that can't be applied as it stands. */
export class Misconfigured extends Error {}

export function findKind({ apiVersion = "", kind = "" }: ParamKind, custom: () => readonly Endpoint[]): Kind {
  const isIt = ({ resource }: Kind | Endpoint) =>
    resource.kind === kind && apiVersionOf(resource) === apiVersion;
  const builtIn = BUILT_IN_KINDS.find(isIt);
  if (builtIn) return builtIn;
  const endpoint = custom().find((each) => !each.subresource && isIt(each));
  if (!endpoint)
    throw new Misconfigured(`failed to find resource referenced by paramKind: '${apiVersion}, Kind=${kind}'`);
  return { resource: endpoint.resource as Kind["resource"], custom: endpoint.custom, columns: [] };
}

/** Without a namespace of its own, a reference looks in that of the request. */
export async function paramsFor(
  store: Store,
  kind: Kind,
  ref: ParamRef,
  ofRequest: string | undefined,
): Promise<ApiObject[]> {
  const { name = "", selector, parameterNotFoundAction } = ref;
  const { namespaced } = kind.resource;
  const namespace = ref.namespace ?? (namespaced ? ofRequest : undefined);
  if (namespaced !== Boolean(namespace)) {
    const why = namespaced ? "is needed for a request of the whole cluster" : "must not be set";
    throw new Misconfigured(`paramRef.namespace ${why}, given the scope of ${qualifiedName(kind.resource)}`);
  }
  const found = selector
    ? store.select(collectionOf(kind), { namespace }).filter(({ labels }) => selects(selector, labels))
    : [store.get(keyFor(kind, { namespace, name })) ?? []].flat();
  if (found.length === 0 && parameterNotFoundAction === "Deny")
    throw new Misconfigured("no params found for policy binding with `Deny` parameterNotFoundAction");
  return Promise.all(
    found.map(async (stored) =>
      kind.viewOf ? fromStored(kind, stored) : (await readOne(kind, stored)).shared,
    ),
  );
}
