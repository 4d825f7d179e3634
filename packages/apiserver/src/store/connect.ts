import type { Logger } from "@reddwarf/daemon";
import { readRedisAccess, type RedisFlags } from "./redis/access";
import { RedisBackend } from "./redis/redis-backend";
import { KeyFiles } from "./sealing/key-files";
import { Vault } from "./sealing/vault";

export interface StoreFlags extends RedisFlags {
  readonly dataDir: string;
  readonly redisPrefix: string;
  readonly redisAllowDataLoss?: boolean;
  readonly redisMinReplicas?: number;
  readonly watchLogBytes?: number;
  readonly historyMaxBytes?: number;
  readonly historyRetention?: number;
}

/** Reaches the store that the flags name. It has yet to be opened. */
export async function connectStore(flags: StoreFlags, logger: Logger) {
  const { redisPrefix: prefix, redisMinReplicas: minReplicas, watchLogBytes: logBytesMax = Infinity } = flags;
  const { redisAllowDataLoss: allowDataLoss = false } = flags;
  const history = { bytesMax: flags.historyMaxBytes ?? 0, retentionMs: flags.historyRetention ?? 0 };
  const options = {
    ...(await readRedisAccess(flags)),
    prefix,
    allowDataLoss,
    minReplicas,
    logBytesMax,
    history,
  };
  const backend = await RedisBackend.connect(options, logger);
  return { backend, vault: new Vault(backend, new KeyFiles(flags.dataDir)) };
}
