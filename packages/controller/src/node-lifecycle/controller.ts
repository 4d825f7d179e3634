import { type ControllerContext, type Outcome, runController, type Trigger, trigger } from "@reddwarf/client";
import {
  findCondition,
  jsonEqual,
  LEASE_RENEWAL_ANNOTATION,
  Leases,
  type Node,
  NODE_LEASE_NAMESPACE,
  Nodes,
  timestamp,
} from "@reddwarf/core";
import type { ControllerOptions } from "../options";
import { Heartbeats } from "./heartbeats";
import { isLost, readinessOf, renewalPeriodFor, silentConditions, taintsFor } from "./plan";

const NODE_LEASES = { namespace: NODE_LEASE_NAMESPACE };
/** How often in a grace period a node that an outage has spared is judged again. It takes no request. */
const REVIEWS_PER_GRACE = 8;

/** Marks silent nodes, and keeps the taints that mirror a node's conditions. */
export function runNodeLifecycle(context: ControllerContext, options: ControllerOptions): Promise<void> {
  const heartbeats = new Heartbeats(options.nodeMonitorGraceMs);
  const reconciler = new Reconciler(heartbeats, context);
  return runController(
    {
      name: "node-lifecycle",
      for: Nodes,
      watches: listeners(heartbeats),
      reconcile: async (node) => node && reconciler.reconcile(node),
    },
    context,
  );
}

/** A heartbeat needs no pass: the one that is due at the end of the grace period finds it moved. */
function listeners(heartbeats: Heartbeats): Trigger[] {
  const reportedAt = (node: Node) => findCondition(node.status.conditions, "Ready")?.lastHeartbeatTime;
  return [
    trigger(Nodes, ({ type, object: node, previous }) => {
      const { name } = node.metadata;
      if (type === "DELETED") heartbeats.forget(name);
      else heartbeats.track(name, isLost(node), performance.now());
      const isBack = previous && readinessOf(previous) === "Unknown" && readinessOf(node) !== "Unknown";
      if (isBack || (previous && reportedAt(node) !== reportedAt(previous)))
        heartbeats.hear(name, performance.now());
      return [];
    }),
    trigger(
      Leases,
      ({ type, object: lease, previous }) => {
        const isRenewed = type !== "DELETED" && lease.spec.renewTime !== previous?.spec.renewTime;
        if (isRenewed) heartbeats.hear(lease.metadata.name, performance.now());
        return [];
      },
      NODE_LEASES,
    ),
  ];
}

class Reconciler {
  private readonly nodes;
  private readonly leases;

  constructor(
    private readonly heartbeats: Heartbeats,
    private readonly context: ControllerContext,
  ) {
    this.nodes = context.watchSet.watch(Nodes);
    this.leases = context.watchSet.watch(Leases, NODE_LEASES);
  }

  async reconcile(node: Node): Promise<Outcome> {
    const { heartbeats } = this;
    const { name } = node.metadata;
    const graceLeftMs = heartbeats.graceLeftMs(name, performance.now());
    const isSilent = graceLeftMs <= 0;
    if (isSilent && readinessOf(node) !== "Unknown") {
      await this.markSilent(node);
      return { requeueAfterMs: 0 };
    }

    const givesUp = isSilent && (isLost(node) || !heartbeats.isOutage(performance.now()));
    await this.putRight(node, givesUp);
    if (givesUp) return;
    return { requeueAfterMs: isSilent ? heartbeats.graceMs / REVIEWS_PER_GRACE : graceLeftMs };
  }

  private async putRight(node: Node, givesUp: boolean): Promise<void> {
    const { name, resourceVersion, annotations } = node.metadata;
    const taints = taintsFor(node, givesUp, timestamp());
    const period = renewalPeriodFor(this.heartbeats.graceMs);
    if (jsonEqual(taints, node.spec.taints ?? []) && annotations?.[LEASE_RENEWAL_ANNOTATION] === period)
      return;
    const metadata = { resourceVersion, annotations: { [LEASE_RENEWAL_ANNOTATION]: period ?? null } };
    await this.nodes.shows(await this.context.client.patch(Nodes, { name }, { metadata, spec: { taints } }));
  }

  private async markSilent(node: Node): Promise<void> {
    const { client, events, logger } = this.context;
    const { name } = node.metadata;
    // The silence may be our own watch's.
    await this.leases.shows(await client.find(Leases, { ...NODE_LEASES, name }));
    if (this.heartbeats.graceLeftMs(name, performance.now()) > 0) return;

    const status = { ...node.status, conditions: silentConditions(node, timestamp()) };
    await this.nodes.shows(await client.updateStatus(Nodes, { ...node, status }));
    logger.warn({ node: name }, "a node has gone silent");
    events.record(Nodes, node, {
      type: "Warning",
      reason: "NodeNotReady",
      message: `Node ${name} status is now: NodeNotReady`,
    });
  }
}
