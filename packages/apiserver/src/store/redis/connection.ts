import { type Logger, UserError } from "@reddwarf/daemon";
import { Redis, type RedisOptions } from "ioredis";

export const COMMAND_TIMEOUT_MS = 5000;
const RECONNECT_MS = 100;

/** Opens `redis://`, `rediss://` or `unix:///path`. Once open it reconnects for ever, and fails commands meanwhile. */
export async function connectRedis(url: string, logger: Logger): Promise<Redis> {
  const address = URL.canParse(url) ? new URL(url) : undefined;
  if (!address || !["redis:", "rediss:", "unix:"].includes(address.protocol)) {
    throw new UserError("--redis-url must look like redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH");
  }
  const options = {
    lazyConnect: true,
    protocol: 2,
    commandTimeout: COMMAND_TIMEOUT_MS,
    retryStrategy: () => RECONNECT_MS,
    // The store decides what is safe to send again.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
  } satisfies RedisOptions;
  const isSocket = address.protocol === "unix:";
  const place = isSocket ? decodeURIComponent(address.pathname) : address.host;
  const redis = isSocket ? new Redis({ ...options, path: place }) : new Redis(url, options);

  let lastError: Error | undefined;
  redis.on("error", (error) => {
    lastError = error;
    logger.debug({ error: error.message }, "Redis connection error");
  });
  try {
    await redis.connect();
  } catch (error) {
    redis.disconnect();
    const cause = lastError ?? (error as Error);
    throw new UserError(
      `cannot reach Redis at ${place}: ${cause.message || ((cause as NodeJS.ErrnoException).code ?? "")}`,
    );
  }
  return redis;
}
