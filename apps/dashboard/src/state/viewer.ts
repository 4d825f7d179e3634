// Who is signed in, and where that user can see anything.
import { signal } from "@preact/signals";
import { resourcePath } from "@reddwarf/client";
import { readChanges } from "@reddwarf/client/undo";
import {
  Namespaces,
  type ResourceAttributes,
  type SelfSubjectAccessReview,
  SelfSubjectAccessReviews,
  type SelfSubjectReview,
  SelfSubjectReviews,
} from "@reddwarf/core";
import { wholeObjects } from "../api/forms";
import { api, call } from "../api/http";
import { list } from "./follow";

export interface Viewer {
  readonly name: string;
  readonly seesNodes: boolean;
  readonly seesNamespaces: boolean;
  /** For one who may not list the whole cluster's pods: the namespaces in which they were found to have rights. */
  readonly ownNamespaces?: readonly string[];
}

const NAMESPACES_TRIED_MAX = 50;

export const viewer = signal<Viewer>();

export async function findViewer(): Promise<Viewer> {
  const [review, seesNodes, seesNamespaces, seesAllPods] = await Promise.all([
    call<SelfSubjectReview>(resourcePath(SelfSubjectReviews), { method: "POST", body: { metadata: {} } }),
    may({ verb: "list", resource: "nodes" }),
    may({ verb: "list", resource: "namespaces" }),
    may({ verb: "list", resource: "pods" }),
  ]);
  const name = review.status.userInfo?.username ?? "";
  return {
    name,
    seesNodes,
    seesNamespaces,
    ownNamespaces: seesAllPods ? undefined : await namespacesOf(name),
  };
}

async function may(resourceAttributes: ResourceAttributes): Promise<boolean> {
  const body = { metadata: {}, spec: { resourceAttributes } };
  const path = resourcePath(SelfSubjectAccessReviews);
  return (await call<SelfSubjectAccessReview>(path, { method: "POST", body })).status.allowed;
}

/** No API lists a user's namespaces, but history tells each user only of what they may read. */
async function namespacesOf(user: string): Promise<string[]> {
  const [changes, listed] = await Promise.all([
    readChanges(api, {}).catch(() => ({ items: [] })),
    list(resourcePath(Namespaces), wholeObjects()).catch(() => []),
  ]);
  const readable = changes.items.flatMap(({ namespace }) => namespace ?? []);
  const ofAccount = /^system:serviceaccount:([^:]+):/.exec(user)?.slice(1) ?? [];
  const candidates = new Set([
    ...ofAccount,
    ...readable,
    "default",
    ...listed.map(({ metadata }) => metadata.name),
  ]);
  const tried = [...candidates].slice(0, NAMESPACES_TRIED_MAX);
  const allowed = await Promise.all(
    tried.map((namespace) => may({ verb: "list", resource: "pods", namespace })),
  );
  return [...new Set([...tried.filter((_, at) => allowed[at]), ...readable])];
}
