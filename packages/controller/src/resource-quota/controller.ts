import {
  type Client,
  type ControllerContext,
  discover,
  ignoreNotFound,
  runController,
} from "@reddwarf/client";
import {
  type ApiObject,
  jsonEqual,
  keyOf,
  kindChargedFor,
  qualifiedName,
  type Resource,
  type ResourceQuota,
  ResourceQuotas,
} from "@reddwarf/core";
import { byNamespace } from "../shared/ownership";
import { type Counted, quotaStatusOf } from "./status";

/** A quota may name a kind that is defined only later, and discovery can't be watched. */
const LOOK_AGAIN_MS = 30_000;

/** Keeps each ResourceQuota's status. A kind is watched only once a quota counts it. */
export function runResourceQuotas(context: ControllerContext): Promise<void> {
  const { client, watchSet } = context;
  const quotas = watchSet.watch(ResourceQuotas);
  const quotasIn = quotas.cache.index(byNamespace);
  const followed = new Map<string, Resource>();
  const synced = new Set<Resource>();
  let enqueue: (key: string) => void;
  const recount = (affected: readonly ResourceQuota[]) => {
    for (const quota of affected) enqueue(keyOf(quota.metadata));
  };

  async function follow(kind: string): Promise<Resource | undefined> {
    const resource = followed.get(kind) ?? (await findNamespacedResource(client, kind));
    if (!resource || followed.has(kind)) return followed.get(kind);
    followed.set(kind, resource);
    const watch = watchSet.watch(resource);
    watch.subscribe(({ object }) => recount(quotasIn(object.metadata.namespace ?? "")));
    // Not awaited, so that a kind which can't be listed holds up no other.
    void watch.synced.then(() => {
      synced.add(resource);
      recount(quotas.cache.list());
    });
    return resource;
  }

  const objectsOf = (resource: Resource, { metadata }: ApiObject): Counted => ({
    resource,
    objects: synced.has(resource)
      ? watchSet.watch(resource).cache.index(byNamespace)(metadata.namespace ?? "")
      : undefined,
  });

  return runController(
    {
      name: "resource-quota",
      for: ResourceQuotas,
      watches: [(_watchSet, add) => (enqueue = add)],
      async reconcile(quota) {
        if (!quota) return undefined;
        const kinds = new Set(
          Object.keys(quota.spec.hard ?? {}).flatMap((name) => kindChargedFor(name) ?? []),
        );
        const resources = (await Promise.all([...kinds].map(follow))).filter(
          (resource) => resource !== undefined,
        );
        const nowMs = Date.now();
        const counted = resources.map((resource) => objectsOf(resource, quota));
        const { status, validUntilMs } = quotaStatusOf(quota, counted, nowMs);
        if (!jsonEqual(status, quota.status)) {
          await quotas.shows(
            await client.updateStatus(ResourceQuotas, { ...quota, status }).catch(ignoreNotFound),
          );
        }
        const requeueAfterMs = Math.min(
          validUntilMs - nowMs,
          resources.length < kinds.size ? LOOK_AGAIN_MS : Infinity,
        );
        return requeueAfterMs < Infinity ? { requeueAfterMs } : undefined;
      },
    },
    context,
  );
}

/** Looks up a qualified name such as `deployments.apps`. Only a kind that can be watched is found. */
async function findNamespacedResource(client: Client, name: string): Promise<Resource | undefined> {
  const { resources } = await discover(client);
  return resources.find(
    (resource) => qualifiedName(resource) === name && resource.namespaced && resource.verbs.includes("watch"),
  );
}
