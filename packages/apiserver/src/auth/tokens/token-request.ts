import { randomUUID } from "node:crypto";
import {
  type ApiObject,
  type BoundObjectReference,
  Nodes,
  type ObjectRef,
  type Pod,
  Pods,
  qualifiedName,
  type Resource,
  Secrets,
  type ServiceAccount,
  ServiceAccounts,
  timestamp,
  type TokenRequest,
  type TokenRequestSpec,
} from "@reddwarf/core";
import { creationOf } from "../../admission/hooks/attempts";
import { lookUp } from "../../kinds/storage";
import { readObject } from "../../rest/decode";
import { checkPreconditions } from "../../rest/delete";
import { badRequest, forbidden, invalid, notFound } from "../../rest/errors";
import { writeOptions } from "../../rest/options";
import type { ApiRequest, Endpoint, Handler } from "../../rest/request";
import type { Services } from "../../rest/services";
import type { Store } from "../../store/store";
import { storageKey } from "../../store/stored-object";
import { Field } from "../../validation/field";
import { nodeNameOf, serviceAccountUser } from "../user";
import { type Claims, ISSUER, type TokenKey } from "./token-key";

const TokenRequests: Resource<TokenRequest> = {
  group: "authentication.k8s.io",
  version: "v1",
  kind: "TokenRequest",
  plural: "token",
  namespaced: true,
};

const LIFETIME_SECONDS = { min: 600, usual: 3600, max: 2 ** 32 };

type Spec = TokenRequestSpec & { expirationSeconds: number };
type Bond = Pick<Claims["kubernetes.io"], "pod" | "secret" | "node">;

/** `serviceaccounts/token`. Nothing is stored: a token lives by its signature and by the objects that it names. */
export function tokenRequestEndpoint({ store, hooks }: Services, key: TokenKey): Endpoint {
  const route = { resource: ServiceAccounts, subresource: "token", body: TokenRequests };
  const create: Handler = async (request) => {
    // A token is issued even in a dry run, so a webhook must not be told that this is one.
    const options = { ...writeOptions(request, "CreateOptions"), dryRun: false };
    const sent = await readObject(request, TokenRequests, options);
    validate(sent, withDefaults(sent.spec), request);
    const named = { ...sent.metadata, name: request.name, namespace: request.namespace };
    const asked = { ...sent, metadata: named, spec: withDefaults(sent.spec) };
    const given = await hooks.review(creationOf(route, asked, options));
    await store.sync();
    const account = read(store, ServiceAccounts, request);
    const spec = withDefaults(given.spec);
    validate(given, spec, request);
    checkPreconditions(ServiceAccounts, account, { uid: given.metadata.uid });
    const node = nodeNameOf(request.user);
    const trespass = node && trespassOfNode(store, node, account, spec);
    if (trespass) throw forbidden(ServiceAccounts, request.name, `node "${node}" ${trespass}`);

    const claims = claimsFor(
      account,
      spec,
      spec.boundObjectRef ? bondTo(store, account, spec.boundObjectRef) : {},
    );
    const { name, namespace, uid } = account.metadata;
    const metadata = { name, namespace, uid, creationTimestamp: timestamp() };
    const status = { token: await key.sign(claims), expirationTimestamp: timestamp(claims.exp * 1000) };
    return { type: "json", code: 201, value: { ...given, metadata, spec, status } };
  };
  return { ...route, handlers: { create } };
}

/** What is unset comes as null. */
function withDefaults({ audiences, expirationSeconds, boundObjectRef }: Partial<TokenRequestSpec>): Spec {
  return {
    audiences: audiences?.length ? audiences : [ISSUER],
    expirationSeconds: expirationSeconds ?? LIFETIME_SECONDS.usual,
    boundObjectRef,
  };
}

function validate({ metadata }: TokenRequest, { expirationSeconds }: Spec, url: ApiRequest): void {
  const { min, max } = LIFETIME_SECONDS;
  const causes = Field.collect((root) => {
    for (const key of ["name", "namespace"] as const) {
      if (metadata[key] && metadata[key] !== url[key])
        root.at("metadata").at(key).invalid(metadata[key], "must be the ServiceAccount's, if it is given");
    }
    if (expirationSeconds < min || expirationSeconds > max)
      root
        .at("spec")
        .at("expirationSeconds")
        .invalid(expirationSeconds, `must be from ${min} to ${max} seconds`);
  });
  if (causes.length > 0) throw invalid(TokenRequests, url.name, causes);
}

/** A node gets only the tokens that its pods ask for, and each dies with its pod. */
function trespassOfNode(
  store: Store,
  node: string,
  { metadata: { namespace } }: ServiceAccount,
  { audiences, boundObjectRef }: Spec,
): string | undefined {
  const { kind, name, uid } = boundObjectRef ?? {};
  if (kind !== Pods.kind || !name || !uid) return "must bind a token to a pod, by name and uid";
  const { spec } = read(store, Pods, { namespace, name });
  if (spec.nodeName !== node) return "can request tokens only for the pods that are bound to it";
  const projected = (spec.volumes ?? [])
    .flatMap((volume) => volume.projected?.sources ?? [])
    .flatMap(({ serviceAccountToken: token }) => (token ? [token.audience || ISSUER] : []));
  const foreign = audiences.find((audience) => !projected.includes(audience));
  return foreign === undefined
    ? undefined
    : `cannot request the audience "${foreign}": no volume of the pod does`;
}

function bondTo(store: Store, account: ServiceAccount, reference: BoundObjectReference): Bond {
  const { apiVersion = "v1", kind = "", name = "", uid } = reference;
  const resource = [Pods, Secrets, Nodes].find((candidate: Resource) => candidate.kind === kind);
  if (!resource || apiVersion !== "v1")
    throw badRequest(`a token can be bound to a Pod, a Secret or a Node, not to "${kind}" of ${apiVersion}`);
  const object = read<ApiObject>(store, resource, { namespace: account.metadata.namespace, name });
  checkPreconditions(resource, object, { uid });
  const bound = { name, uid: object.metadata.uid };
  if (resource !== Pods) return resource === Secrets ? { secret: bound } : { node: bound };

  const { serviceAccountName, nodeName } = (object as Pod).spec;
  if (serviceAccountName !== account.metadata.name)
    throw badRequest(`pod "${name}" does not run as the ServiceAccount "${account.metadata.name}"`);
  if (!nodeName) return { pod: bound };
  return {
    node: { name: nodeName, uid: lookUp(store, Nodes, { name: nodeName })?.metadata.uid },
    pod: bound,
  };
}

function claimsFor(
  { metadata: { namespace = "", name, uid } }: ServiceAccount,
  { audiences, expirationSeconds }: Spec,
  bond: Bond,
): Claims {
  const now = Math.floor(Date.now() / 1000);
  return {
    aud: audiences,
    exp: now + expirationSeconds,
    iat: now,
    nbf: now,
    jti: randomUUID(),
    sub: serviceAccountUser({ namespace, name }).username,
    "kubernetes.io": { namespace, ...bond, serviceaccount: { name, uid } },
  };
}

/** A copy that isn't kept: every pod gets a token, and `lookUp` would leave each one parsed in memory. */
function read<T extends ApiObject>(store: Store, resource: Resource<T>, { namespace, name }: ObjectRef): T {
  const stored = store.get(
    storageKey(qualifiedName(resource), resource.namespaced ? { namespace, name } : { name }),
  );
  if (!stored) throw notFound(resource, name);
  return stored.parse() as T;
}
