import { groupBy, type History, type Injection } from "../checks/history";
import { noNodeOverfilled } from "../checks/workloads";

/** The figures of a run, as lines. */
export function summarize(history: History): string[] {
  const { faults, writes, reads, watches, podWatches } = history;
  const tally = <T>(items: readonly T[], keyOf: (item: T) => string) =>
    [...groupBy(items, keyOf)]
      .map(([key, { length }]) => `${key} ${length}`)
      .sort()
      .join(", ");
  const events = [...watches, ...podWatches].reduce((sum, watch) => sum + watch.events.length, 0);
  const pods = podWatches.flatMap((watch) => [...watch.listed, ...watch.events]).filter(({ node }) => node);
  const fillings = noNodeOverfilled({ ...history, podsPerNodeMax: history.podsPerNodeMax - 1 });
  const failovers = faults.filter(({ failedOver }) => failedOver);
  return [
    `${faults.length} faults: ${tally(faults, ({ kind }) => kind)}`,
    `${writes.length} writes: ${tally(writes, ({ outcome }) => outcome)}`,
    `${reads.length} reads: ${tally(reads, ({ outcome }) => outcome)}`,
    `${events} events after ${watches.length + podWatches.length} lists`,
    `${new Set(pods.map(({ key }) => key)).size} pods bound, ${fillings.length} to a node's last place`,
    `${failovers.length} failovers, and the longest time without an answered write in each:`,
    ...[...groupBy(failovers, ({ kind }) => kind)].map(
      ([kind, each]) =>
        `  ${kind}: ${each.map((fault) => outageMs(fault, history).toFixed(0)).join(", ")} ms`,
    ),
  ];
}

/** A forced failover goes on after its command has been answered. */
const AFTERMATH_MS = 2000;

function outageMs({ startMs, endMs }: Injection, { writes }: History): number {
  const answers = writes
    .flatMap((write) => (write.outcome === "ok" ? write.endMs : []))
    .sort((a, b) => a - b);
  const gaps = answers.map((atMs, at) => {
    const nextMs = answers[at + 1] ?? atMs;
    return nextMs > startMs && atMs < endMs + AFTERMATH_MS ? nextMs - Math.max(atMs, startMs) : 0;
  });
  return gaps.reduce((longest, gap) => Math.max(longest, gap), 0);
}
