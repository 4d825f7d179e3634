import type { Client } from "@reddwarf/client";
import { Leases, Nodes, Pods, StatusError } from "@reddwarf/core";
import { listClasses } from "../classes/source";
import { electionFor } from "../election";
import { SOURCES } from "../snapshot/sources";
import { UNFINISHED_PODS } from "../snapshot/trim";
import { ClusterView, type Settings } from "./cluster-view";

type Reader = Pick<Client, "list" | "find">;

/** Lists all that the scheduler watches. */
export async function readCluster(client: Reader, settings: Settings): Promise<ClusterView> {
  const { apiGroup, configuration } = settings;
  // Without the scheduler's configuration, there is no telling whether it lacks an extender that a class names.
  const extenders =
    configuration.extenders.length > 0 ? configuration.extenders.map(({ name }) => name) : undefined;
  const [nodes, pods, classes, lease, others] = await Promise.all([
    client.list(Nodes),
    client.list(Pods, UNFINISHED_PODS),
    listClasses(client, { apiGroup, extenders }),
    readLease(client, settings),
    Promise.all(SOURCES.map(async ({ resource }) => ({ resource, ...(await client.list(resource)) }))),
  ]);
  const view = new ClusterView(settings, classes, nodes.items, pods.items);
  for (const { resource, items } of others) for (const object of items) view.add(resource, object);
  view.lease = lease;
  return view;
}

/** Few users may read it, and the rest of the answer stands without. */
async function readLease(client: Reader, { configuration }: Settings): Promise<ClusterView["lease"]> {
  const { lease, candidacy } = electionFor(configuration, {});
  try {
    return candidacy ? { ...lease, ...(await client.find(Leases, lease))?.spec } : undefined;
  } catch (error) {
    if (error instanceof StatusError && error.code === 403) return undefined;
    throw error;
  }
}
