import { type Client, type ControllerContext, ignoreNotFound, WorkQueue } from "@reddwarf/client";
import { isConflict, Leases, microTimestamp, type Node, NODE_LEASE_NAMESPACE, Nodes } from "@reddwarf/core";
import type { NodeDescription } from "./description";
import { reportStatus } from "./registration";

const LEASE_SECONDS = 40;
const RENEW_EVERY_MS = 10_000;

/** Renews the node's Lease, and puts its status right whenever another has changed it, until the signal. */
export async function keepNodeAlive(node: NodeDescription, api: ControllerContext): Promise<void> {
  const { client, watchSet, logger, signal } = api;
  const watch = watchSet.watch(Nodes, { fieldSelector: `metadata.name=${node.name}` });
  const queue = new WorkQueue({
    concurrency: 2,
    signal,
    retry: { firstMs: 200, maxMs: 5000 },
    async work(task) {
      const stored = watch.cache.get(node.name);
      if (!stored) return;
      if (task === "status") return reportStatus(node, stored, client);
      await renewLease(stored, client);
      queue.addAfter("lease", RENEW_EVERY_MS);
    },
    onError(task, error) {
      logger[isConflict(error) ? "debug" : "warn"](
        { error: String(error) },
        `could not write the node's ${task}; retrying`,
      );
    },
  });
  watch.subscribe(({ type }) => {
    if (type === "DELETED") logger.warn({}, "the node was deleted; restart the agent to register it again");
    if (type === "ADDED") queue.add("lease");
    queue.add("status");
  });
  await queue.stopped;
}

async function renewLease({ metadata: { name, uid } }: Node, client: Client): Promise<void> {
  const lease = {
    metadata: {
      namespace: NODE_LEASE_NAMESPACE,
      name,
      ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }],
    },
    spec: { holderIdentity: name, leaseDurationSeconds: LEASE_SECONDS, renewTime: microTimestamp() },
  };
  const renewed = await client.patch(Leases, lease.metadata, lease).catch(ignoreNotFound);
  if (!renewed) await client.create(Leases, lease);
}
