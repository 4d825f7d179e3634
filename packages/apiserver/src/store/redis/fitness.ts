import { UserError } from "@reddwarf/daemon";
import type { Redis } from "ioredis";

const MAJOR_VERSION_MIN = 7;

const SAFE_SETTINGS = {
  "maxmemory-policy": "noeviction",
  appendonly: "yes",
  appendfsync: "always",
  "no-appendfsync-on-rewrite": "no",
};

/** Refuses a Redis that is too old, is a replica, or could lose an answered write. Gives its version. */
export async function checkFitness(redis: Redis, allowDataLoss: boolean): Promise<string> {
  const info = await redis.info();
  const version = checkVersion(/^redis_version:(\S+)/m.exec(info)?.[1]);
  if (/^role:slave/m.test(info)) throw new UserError("this Redis is a replica: give the primary's URL");
  if (/^cluster_enabled:1/m.test(info))
    throw new UserError("Redis Cluster is not supported: give a single Redis");

  const risk = allowDataLoss ? undefined : await riskOfLoss(redis);
  if (risk)
    throw new UserError(`this Redis may lose data: ${risk}; or accept that with --redis-allow-data-loss`);
  return version;
}

export function checkVersion(version = "unknown"): string {
  if (parseInt(version) >= MAJOR_VERSION_MIN) return version;
  throw new UserError(`Redis ${version} is too old: 7.0 or later is needed`);
}

async function riskOfLoss(redis: Redis): Promise<string | undefined> {
  const pairs = await redis.call("CONFIG", "GET", ...Object.keys(SAFE_SETTINGS)).catch(() => undefined);
  if (!Array.isArray(pairs))
    return "it refuses CONFIG GET, so its settings can't be checked; allow that command";
  const unsafe = Object.entries(SAFE_SETTINGS).filter(
    ([name, safe]) => pairs[pairs.indexOf(name) + 1] !== safe,
  );
  return unsafe.length > 0
    ? `set ${unsafe.map(([name, safe]) => `"${name} ${safe}"`).join(" and ")}`
    : undefined;
}
