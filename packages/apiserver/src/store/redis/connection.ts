import { type Logger, UserError } from "@reddwarf/daemon";
import { Redis, type RedisOptions } from "ioredis";
import type { RedisAccess } from "./access";
import { readRedisUrl } from "./url";

export const COMMAND_TIMEOUT_MS = 5000;

/**
 * Opens `redis://`, `rediss://` or `unix:///path`. The connection never comes back by itself: what answers next
 * at that address may have another history, and the store has to check that first.
 */
export async function connectRedis(
  { url, password, tls, clientName }: RedisAccess,
  logger: Logger,
  overrides: Pick<RedisOptions, "connectTimeout" | "commandTimeout" | "enableReadyCheck"> = {},
): Promise<Redis> {
  const { place, isSocket } = readRedisUrl(url);
  const options = {
    lazyConnect: true,
    protocol: 2,
    connectionName: clientName,
    connectTimeout: COMMAND_TIMEOUT_MS,
    commandTimeout: COMMAND_TIMEOUT_MS,
    retryStrategy: () => null,
    // A server that hangs would never close its side.
    disconnectTimeout: 0,
    enableOfflineQueue: false,
    ...(tls && { tls: { secureContext: tls } }),
    ...overrides,
  } satisfies RedisOptions;
  const redis = isSocket ? new Redis({ ...options, path: place }) : new Redis(url, options);
  if (password) redis.options.password = password;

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
