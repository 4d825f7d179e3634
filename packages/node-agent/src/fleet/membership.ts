import { type Client, type ControllerContext, ignoreNotFound, type SharedWatch } from "@reddwarf/client";
import { FLEET_LABEL, type Node, Nodes, StatusError } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { persist } from "../node/persist";
import { forEach } from "./chores";
import type { Roster } from "./roster";

/** The nodes that an earlier run of this fleet has left. Refuses if another node has one of its names. */
export async function findLeftovers(roster: Roster, client: Client): Promise<Node[]> {
  const { items } = await client.list(Nodes, { metadataOnly: true });
  const taken = items.find((node) => !roster.owns(node) && roster.indexOf(node.metadata.name) >= 0);
  if (taken) throw nameTaken(taken);
  return items.filter((node) => roster.owns(node));
}

/** Registers the nodes that are missing, after removing the leftovers that the flags no longer describe. */
export async function enrol(
  roster: Roster,
  leftovers: readonly Node[],
  nodes: SharedWatch<Node>,
  api: ControllerContext,
): Promise<void> {
  const { client } = api;
  const kept = new Set(
    leftovers.filter((node) => roster.includes(node)).map(({ metadata }) => metadata.name),
  );
  const outdated = leftovers.filter(({ metadata }) => !kept.has(metadata.name));
  await forEach(outdated, (node) => persist(node.metadata.name, api, () => remove(node, client)));
  const missing = roster.names.filter((name) => !kept.has(name));
  await forEach(missing, async (name) =>
    nodes.shows(await persist(name, api, () => register(name, roster, client))),
  );
}

/** Their Leases and pods are the cluster's to clear away, as after any node. */
export async function disband({ labelSelector }: Roster, client: Client): Promise<void> {
  const { items } = await client.list(Nodes, { labelSelector, metadataOnly: true });
  await forEach(items, (node) => remove(node, client));
}

async function register(name: string, roster: Roster, client: Client): Promise<Node> {
  try {
    return await client.create(Nodes, roster.draftOf(name));
  } catch (error) {
    if (!(error instanceof StatusError && error.code === 409)) throw error;
    // An earlier try may have been made, and its answer lost.
    const stored = await client.get(Nodes, { name });
    if (!roster.owns(stored)) throw nameTaken(stored);
    return stored;
  }
}

function remove({ metadata }: Node, client: Client): Promise<unknown> {
  return client.delete(Nodes, metadata).catch(ignoreNotFound);
}

function nameTaken({ metadata }: Node): UserError {
  return new UserError(
    `the node ${metadata.name} exists, and lacks this fleet's label ${FLEET_LABEL}: give another --name`,
  );
}
