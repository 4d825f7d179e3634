import type { Metrics } from "@reddwarf/daemon";
import type { Store } from "./store";

const PREFIX = "reddwarf_apiserver";
const SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5];
const WRITES = [1, 4, 16, 64, 256];

export function measureStore(store: Store, metrics: Metrics): void {
  metrics.gauge(`${PREFIX}_revision`, "The last revision that this server has seen.", () => store.revision);
  metrics.gauge(`${PREFIX}_objects`, "Objects in the store.", () => store.objectCount);
  metrics.gauge(`${PREFIX}_watchers`, "Open watches.", () => store.watcherCount);
  metrics.gauge(`${PREFIX}_store_up`, "1 while the store can be used.", () => Number(store.isAvailable));
  metrics.add({
    type: "Counter",
    name: `${PREFIX}_store_epochs_total`,
    help: "New epochs seen, each after a failover, a restore or lost commits.",
    read: () => store.epochsSeen,
  });
  const observeTime = metrics.histogram(
    `${PREFIX}_store_commit_duration_seconds`,
    "Time to commit one batch.",
    SECONDS,
  );
  const observeSize = metrics.histogram(`${PREFIX}_store_batch_writes`, "Writes in one batch.", WRITES);
  store.onBatch((writes, seconds) => {
    observeSize(writes);
    observeTime(seconds);
  });
}
