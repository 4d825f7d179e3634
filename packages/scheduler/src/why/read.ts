import type { Client } from "@reddwarf/client";
import { type Lease, Leases, Nodes, Pods, StatusError } from "@reddwarf/core";
import { SOURCES } from "../snapshot/sources";
import { UNFINISHED_PODS } from "../snapshot/trim";
import { ClusterView, type Settings } from "./cluster-view";

type Reader = Pick<Client, "list" | "find">;

const LEASES = ["reddwarf-scheduler", "kube-scheduler"].map((name) => ({ namespace: "kube-system", name }));

/** Lists all that the scheduler watches. */
export async function readCluster(client: Reader, settings: Settings): Promise<ClusterView> {
  const [nodes, pods, leases, others] = await Promise.all([
    client.list(Nodes),
    client.list(Pods, UNFINISHED_PODS),
    readLeases(client),
    Promise.all(SOURCES.map(async ({ resource }) => ({ resource, ...(await client.list(resource)) }))),
  ]);
  const view = new ClusterView(settings, nodes.items, pods.items);
  for (const { resource, items } of others) for (const object of items) view.add(resource, object);
  view.leases = leases;
  return view;
}

/** Few users may read them, and the rest of the answer stands without. */
async function readLeases(client: Reader): Promise<Lease[] | undefined> {
  try {
    return (await Promise.all(LEASES.map((ref) => client.find(Leases, ref)))).filter((lease) => !!lease);
  } catch (error) {
    if (error instanceof StatusError && error.code === 403) return undefined;
    throw error;
  }
}
