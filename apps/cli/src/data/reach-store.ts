import { existsSync } from "node:fs";
import { join } from "node:path";
import { connectStore, type StoreFlags } from "@reddwarf/apiserver/backup";
import { runningPrivateRedis, startPrivateRedis } from "@reddwarf/apiserver/private-redis";
import { createLogger, ensureDataDir, Metrics, UserError } from "@reddwarf/daemon";
import { lockCluster } from "../cluster-lock";

export type DataFlags = Omit<StoreFlags, "redisUrl"> & { readonly redisUrl?: string };

type Connected = Awaited<ReturnType<typeof connectStore>>;

/** Runs `work` on the cluster's store. A private Redis that is stopped runs for just that long. */
export async function withStore<T>(
  flags: DataFlags,
  work: (store: Connected) => Promise<T>,
  { mayCreate = false } = {},
) {
  const { dataDir } = flags;
  const logger = createLogger("error");
  const workAt = async (redisUrl: string) => {
    const store = await connectStore({ ...flags, redisUrl }, logger);
    return work(store).finally(() => store.backend.close());
  };
  const exists = existsSync(join(dataDir, "redis"));
  const url = flags.redisUrl ?? (exists && (await runningPrivateRedis(dataDir)));
  if (url) return workAt(url);

  if (!mayCreate && !exists)
    throw new UserError(`${dataDir} has no private Redis: give the cluster's --data-dir, or its --redis-url`);
  await ensureDataDir(dataDir);
  await lockCluster(dataDir);
  const stopping = new AbortController();
  const redis = await startPrivateRedis(dataDir, { logger, metrics: new Metrics(), signal: stopping.signal });
  // It is in a process group of its own, and would outlive Ctrl-C.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
  try {
    return await workAt(redis.url);
  } finally {
    stopping.abort();
    await redis.stopped;
  }
}
