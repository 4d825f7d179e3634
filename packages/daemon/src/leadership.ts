import { type ClientConfig, type Election, whileLeader } from "@reddwarf/client";
import type { Option } from "commander";
import type { DaemonContext, RunningDaemon } from "./daemon";
import { flag } from "./flags";

/** How a daemon takes part in its election. With `false` it acts at once, and must be the only one. */
export type Candidacy = Pick<Election, "identity" | "leaseMs"> | false;

export function leaderElectFlag(): Option {
  return flag("--no-leader-elect", "act without holding the lease; no second one may run then");
}

/**
 * Starts a daemon each time that it is elected, with a signal that ends its term. Resolves once it runs, or
 * stands by behind another: either way it is ready.
 */
export function startWhenElected(
  { config, lease, candidacy }: { config: ClientConfig; lease: Election["lease"]; candidacy: Candidacy },
  context: DaemonContext,
  start: (context: DaemonContext) => Promise<RunningDaemon>,
): Promise<RunningDaemon> {
  const { logger, metrics, signal } = context;
  let lastTerm = candidacy ? undefined : signal;
  const labels = { lease: lease.name };
  const countTerm = metrics.counter(
    "reddwarf_leader_terms_total",
    "Times that this process was elected.",
    labels,
  );
  metrics.gauge(
    "reddwarf_leader",
    "1 while this process leads.",
    () => Number(lastTerm?.aborted === false),
    labels,
  );
  if (!candidacy) return start(context);
  return new Promise((resolve, reject) => {
    const ready = () => resolve({ stopped });
    const election = { ...candidacy, lease, logger, signal, onStandBy: ready };
    const stopped = whileLeader(config, election, async (term) => {
      lastTerm = term;
      countTerm();
      const running = await start({ ...context, signal: term });
      ready();
      await running.stopped;
    });
    stopped.then(ready, reject);
  });
}
