import type { ControllerContext, SharedWatch } from "@reddwarf/client";
import type { Node } from "@reddwarf/core";
import { renewalMsOf, renewLease } from "../node/heartbeat";
import { reportStatus } from "../node/registration";
import { choreQueue } from "./chores";
import type { Roster } from "./roster";

/** Renews each node's Lease at its own moment in the period, and puts right a status that another has changed. */
export async function keepAlive(
  roster: Roster,
  nodes: SharedWatch<Node>,
  api: ControllerContext,
): Promise<void> {
  const awaitTurn = (node: Node) => {
    const { name } = node.metadata;
    const periodMs = renewalMsOf(node);
    const turnMs = (periodMs * roster.indexOf(name)) / roster.names.length;
    leases.addAfter(name, periodMs - ((Date.now() - turnMs) % periodMs));
  };
  const leases = choreQueue("renew a lease", api, async (name) => {
    const node = nodes.cache.get(name);
    if (!node) return;
    await renewLease(node, api.client);
    awaitTurn(node);
  });
  const statuses = choreQueue("report a node's status", api, async (name) => {
    const node = nodes.cache.get(name);
    if (node) await reportStatus(roster, node, api.client);
  });
  nodes.subscribe(({ object: node }) => {
    awaitTurn(node);
    statuses.add(node.metadata.name);
  });
  await Promise.all([leases.stopped, statuses.stopped]);
}
