import { type Client, discover, ignoreNotFound, resourcePath, type ServedResource } from "@reddwarf/client";
import { type ApiObject, Pods, qualifiedName, StatusError } from "@reddwarf/core";
import { inParallel } from "../shared/in-parallel";
import type { Sweep } from "./status";

const BACKGROUND = { propagationPolicy: "Background" };

/** Deletes all that a namespace holds. Pods go first, so that none outlives the policies and Secrets around it. */
export async function sweep(client: Client, namespace: string): Promise<Sweep> {
  const { resources, staleGroups } = await discover(client);
  const deletable = resources.filter(
    ({ namespaced, verbs }) => namespaced && verbs.includes("list") && verbs.includes("delete"),
  );
  const isPods = (resource: ServedResource) => qualifiedName(resource) === qualifiedName(Pods);
  const remaining: Sweep["remaining"][number][] = [];
  const deletionFailures: string[] = [];
  for (const resource of [...deletable.filter(isPods), ...deletable.filter((other) => !isPods(other))]) {
    const name = qualifiedName(resource);
    const left = await empty(client, resource, namespace).catch((error: unknown) => {
      if (!(error instanceof StatusError)) throw error;
      // A resource that has just been withdrawn has no objects.
      if (error.code !== 404) deletionFailures.push(`${name}: ${error.message}`);
      return [];
    });
    for (const { metadata } of left) remaining.push({ resource: name, finalizers: metadata.finalizers });
    if (isPods(resource) && left.length > 0) break;
  }
  return { remaining, discoveryFailures: staleGroups, deletionFailures };
}

/** Resolves with the objects that a grace period or a finalizer holds. */
async function empty(client: Client, resource: ServedResource, namespace: string): Promise<ApiObject[]> {
  const list = async () => (await client.list(resource, { namespace, metadataOnly: true })).items;
  const items = await list();
  if (items.every(({ metadata }) => metadata.deletionTimestamp)) return items;
  if (resource.verbs.includes("deletecollection"))
    await client.transport.request("DELETE", resourcePath(resource, { namespace }), BACKGROUND);
  else
    await inParallel(items, ({ metadata }) =>
      client.delete(resource, metadata, BACKGROUND).catch(ignoreNotFound),
    );
  return list();
}
