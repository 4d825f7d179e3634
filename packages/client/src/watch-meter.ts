export interface Metric {
  readonly type: "Counter" | "Gauge";
  readonly name: string;
  readonly help: string;
  readonly read: () => number;
}

export interface WatchStats {
  /** WebSockets that are open, or being opened. */
  readonly connections: number;
  readonly events: number;
  /** Watches that ended and were started again. */
  readonly restarts: number;
  /** Lists that were taken again because a watch had expired. */
  readonly relists: number;
  /** Events that wait for slow subscribers. */
  readonly backlog: number;
  /** How long the oldest of those has waited. */
  readonly lagMs: number;
}

/** What the watches of one set count. */
export class WatchMeter {
  connections = 0;
  events = 0;
  restarts = 0;
  relists = 0;
  readonly subscriptions = new Set<{ readonly backlog: number; readonly lagMs: number }>();

  /** Counts a connection until `use` has settled. */
  async connectedDuring<T>(use: Promise<T>): Promise<T> {
    this.connections++;
    try {
      return await use;
    } finally {
      this.connections--;
    }
  }

  read(): WatchStats {
    const { connections, events, restarts, relists } = this;
    let [backlog, lagMs] = [0, 0];
    for (const subscription of this.subscriptions) {
      backlog += subscription.backlog;
      lagMs = Math.max(lagMs, subscription.lagMs);
    }
    return { connections, events, restarts, relists, backlog, lagMs };
  }
}

/** The figures under their Prometheus names. */
export function watchMetrics(prefix: string, stats: () => WatchStats): Metric[] {
  const metric = (name: string, help: string, read: () => number): Metric => {
    return { type: name.endsWith("_total") ? "Counter" : "Gauge", name: `${prefix}_${name}`, help, read };
  };
  return [
    metric("watch_connections", "WebSockets that carry watches.", () => stats().connections),
    metric("watch_events_total", "Changes received from watches.", () => stats().events),
    metric("watch_restarts_total", "Watches that ended and were started again.", () => stats().restarts),
    metric("watch_relists_total", "Lists taken again because a watch had expired.", () => stats().relists),
    metric("watch_backlog", "Events that wait for slow subscribers.", () => stats().backlog),
    metric("watch_lag_seconds", "How long the oldest of them has waited.", () => stats().lagMs / 1000),
  ];
}
