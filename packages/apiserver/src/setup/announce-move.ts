import { pause } from "@reddwarf/client";
import { type Node, Nodes, qualifiedName } from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import type { AgentConnector } from "../rest/agent-connector";
import type { Store } from "../store/store";

const ROUND_MS = 2000;
const ROUNDS_MAX = 150;

/** Tells the agents this server's new URL. If it is the only server, they have no other way to learn it. */
export async function announceMove(
  url: string,
  { store, agents }: { store: Store; agents: AgentConnector },
  { logger, signal }: DaemonContext,
): Promise<void> {
  logger.info({ url }, "this server's address has changed");
  const told = new Set<string>();
  const path = `/apiServer?${new URLSearchParams({ url }).toString()}`;
  for (let round = 0; round < ROUNDS_MAX && !signal.aborted; round++) {
    const untold = store.select(qualifiedName(Nodes), {}).filter(({ key }) => !told.has(key));
    if (untold.length === 0) return;
    await Promise.allSettled(
      untold.map((node) => agents.put(node.parse() as Node, path).then(() => told.add(node.key))),
    );
    await pause(ROUND_MS, signal);
  }
}
