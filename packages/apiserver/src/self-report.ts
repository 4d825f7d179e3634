import { setTimeout } from "node:timers/promises";
import { REDDWARF_VERSION } from "@reddwarf/core";
import { expiryTimeMs, renewalTimeMs } from "@reddwarf/daemon";
import type { ServerStatus } from "./server-status";
import type { RedisBackend } from "./store/redis/redis-backend";
import type { Store } from "./store/store";

/** A store that hangs must not hold up the report that says so. */
const STORE_WAIT_MS = 2000;
/** A renewal that is this late has failed. */
const RENEWAL_GRACE_MS = 60_000;
const NEAR_END_MS = 30 * 86_400_000;

export interface Observed {
  readonly store: Store;
  readonly redis: RedisBackend;
  readonly peers: () => string[];
  /** By name, each giving the PEM that is in use. */
  readonly certificates: Readonly<Record<string, () => string>>;
}

export async function reportOn({ store, redis, peers, certificates }: Observed): Promise<ServerStatus> {
  const asking = store.sync().then(() => redis.replication());
  const replication = await Promise.race([
    asking.catch(() => undefined),
    setTimeout(STORE_WAIT_MS, undefined, { ref: false }),
  ]);
  return {
    version: REDDWARF_VERSION,
    startedAt: new Date(performance.timeOrigin).toISOString(),
    peers: peers(),
    store: {
      reachable: Boolean(replication),
      ...replication,
      revision: store.revision,
      objects: store.objectCount,
    },
    certificates: Object.entries(certificates).map(([name, read]) => {
      const endMs = expiryTimeMs(read());
      const dueMs = Math.max(renewalTimeMs(read()) + RENEWAL_GRACE_MS, endMs - NEAR_END_MS);
      return { name, notAfter: new Date(endMs).toISOString(), isDue: Date.now() > Math.min(dueMs, endMs) };
    }),
  };
}
