import { type Client, type ControllerContext, ignoreNotFound, WorkQueue } from "@reddwarf/client";
import {
  isConflict,
  LEASE_RENEWAL_ANNOTATION,
  LEASE_RENEWAL_MS,
  Leases,
  microTimestamp,
  type Node,
  NODE_LEASE_NAMESPACE,
  Nodes,
  parseDurationMs,
} from "@reddwarf/core";
import type { PodImages } from "../pods/images";
import type { NodeDescription } from "./description";
import { reportStatus } from "./registration";

const LEASE_SECONDS = 40;
const RENEWAL_MS_MIN = 100;

/** Renews the node's Lease, and puts its status right then and whenever another has changed it, until the signal. */
export async function keepNodeAlive(
  node: NodeDescription,
  images: Pick<PodImages, "listed">,
  api: ControllerContext,
): Promise<void> {
  const { client, watchSet, logger, signal } = api;
  const watch = watchSet.watch(Nodes, { fieldSelector: `metadata.name=${node.name}` });
  const queue = new WorkQueue({
    concurrency: 2,
    signal,
    retry: { firstMs: 200, maxMs: 5000 },
    async work(task) {
      const stored = watch.cache.get(node.name);
      if (!stored) return;
      if (task === "status") {
        // A store that can't be read must not keep the node from being ready.
        const listed = await images.listed().catch(() => []);
        const status = { ...node.status, images: listed.length > 0 ? listed : undefined };
        return reportStatus({ ...node, status }, stored, client);
      }
      await renewLease(stored, client);
      queue.add("status");
      queue.addAfter("lease", renewalMsOf(stored));
    },
    onError(task, error) {
      logger[isConflict(error) ? "debug" : "warn"](
        { error: String(error) },
        `could not write the node's ${task}; retrying`,
      );
    },
  });
  watch.subscribe(({ type, object, previous }) => {
    if (type === "DELETED") logger.warn({}, "the node was deleted; restart the agent to register it again");
    if (!previous || renewalMsOf(object) !== renewalMsOf(previous)) queue.add("lease");
    queue.add("status");
  });
  await queue.stopped;
}

export function renewalMsOf({ metadata }: Node): number {
  const askedMs = parseDurationMs(metadata.annotations?.[LEASE_RENEWAL_ANNOTATION] ?? "") ?? Infinity;
  return Math.min(Math.max(askedMs, RENEWAL_MS_MIN), LEASE_RENEWAL_MS);
}

export async function renewLease({ metadata: { name, uid } }: Node, client: Client): Promise<void> {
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
