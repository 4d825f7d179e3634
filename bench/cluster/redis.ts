import { Redis } from "ioredis";
import { poll } from "./bench";

/** Takes a socket's path, or a URL. */
export async function connectToRedis(place: string): Promise<Redis> {
  const options = { lazyConnect: true, retryStrategy: () => null };
  const redis = /^rediss?:/.test(place)
    ? new Redis(place, options)
    : new Redis({ ...options, path: place.replace(/^unix:\/\//, "") });
  let cause: Error | undefined;
  redis.on("error", (error: Error) => (cause = error));
  await redis.connect().catch((error: Error) => {
    throw new Error(`cannot reach --redis: ${(cause ?? error).message}`);
  });
  return redis;
}

/** Resolves when Redis has rewritten its append-only file. One that it has begun by itself serves as well. */
export async function rewriteLog(redis: Redis, signal: AbortSignal): Promise<void> {
  await redis.bgrewriteaof().catch((error: Error) => {
    if (!error.message.includes("already in progress")) throw error;
  });
  const isOver = async () => !/^aof_rewrite_(in_progress|scheduled):1/m.test(await redis.info("persistence"));
  await poll("Redis to rewrite its log", isOver, signal);
}
