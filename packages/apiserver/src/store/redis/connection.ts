import { type Logger, UserError } from "@reddwarf/daemon";
import { Redis, type RedisOptions } from "ioredis";
import { readRedisUrl } from "./url";

export const COMMAND_TIMEOUT_MS = 5000;
const RECONNECT_MS = 100;

/** Opens `redis://`, `rediss://` or `unix:///path`. Once open it reconnects for ever, and fails commands meanwhile. */
export async function connectRedis(url: string, logger: Logger): Promise<Redis> {
  const { place, isSocket } = readRedisUrl(url);
  const options = {
    lazyConnect: true,
    protocol: 2,
    connectTimeout: COMMAND_TIMEOUT_MS,
    commandTimeout: COMMAND_TIMEOUT_MS,
    retryStrategy: () => RECONNECT_MS,
    // The store decides what is safe to send again.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
  } satisfies RedisOptions;
  const redis = isSocket ? new Redis({ ...options, path: place }) : new Redis(url, options);

  let lastError: Error | undefined;
  redis.on("error", (error) => {
    lastError = error;
    logger.debug({ error: error.message }, "Redis connection error");
  });
  try {
    await redis.connect();
    // ioredis only reports a database that it could not select, and goes on in database 0.
    if (lastError?.message.includes("DB index")) throw lastError;
  } catch (error) {
    redis.disconnect();
    const cause = lastError ?? (error as Error);
    throw new UserError(
      `cannot reach Redis at ${place}: ${cause.message || ((cause as NodeJS.ErrnoException).code ?? "")}`,
    );
  }
  return redis;
}

/** ioredis tells of a lost connection in terms of its own options. */
export function throwPlainly(error: Error): never {
  throw error.name === "MaxRetriesPerRequestError" ? new Error("the connection to Redis was lost") : error;
}
