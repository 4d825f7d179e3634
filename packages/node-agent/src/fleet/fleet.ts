import { type Client, type ClientConfig, connect, type Logger } from "@reddwarf/client";
import { Nodes } from "@reddwarf/core";
import type { FleetFlags } from "./flags";
import { keepAlive } from "./heartbeats";
import { disband, enrol, findLeftovers } from "./membership";
import { tendPods } from "./pods";
import { Roster } from "./roster";

export interface FleetContext {
  readonly config: ClientConfig;
  /** Outlives the signal, to remove the nodes. */
  readonly client: Client;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Runs many simulated nodes as one client of the API, until the signal. */
export async function runFleet(
  flags: FleetFlags,
  { config, client, logger, signal }: FleetContext,
): Promise<void> {
  const roster = new Roster(flags);
  const leftovers = await findLeftovers(roster, client);
  const ending = new AbortController();
  const source = { component: "reddwarf-simulate" };
  const api = connect(config, { source, logger, signal: AbortSignal.any([signal, ending.signal]) });
  try {
    const nodes = api.watchSet.watch(Nodes, { labelSelector: roster.labelSelector });
    // Registering thousands can take longer than the first of them may stay silent.
    const alive = keepAlive(roster, nodes, api);
    await nodes.synced;
    // A pod is passed over unless its node is in the cache, so this waits for that too.
    await enrol(roster, leftovers, nodes, api);
    logger.info({ fleet: flags.name, nodes: flags.nodes }, "the fleet is ready");
    await Promise.all([alive, tendPods(nodes.cache, api)]);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    ending.abort();
    if (!flags.keep) {
      logger.info({ fleet: flags.name }, "removing the nodes");
      await disband(roster, client);
    }
  }
}
