import { setTimeout } from "node:timers/promises";

/**
 * Resolves once `check` neither throws nor returns `false` or `null`, so it may hold `expect` calls.
 * On time-out it rejects with the last failure.
 */
export async function until<T>(
  check: () => T | Promise<T>,
  timeoutMs = 45_000,
): Promise<Exclude<T, false | null>> {
  const deadline = Date.now() + timeoutMs;
  for (let delayMs = 5; ; delayMs = Math.min(delayMs * 1.5, 200)) {
    try {
      const value = await check();
      if (value !== false && value !== null) return value as Exclude<T, false | null>;
      throw new Error(`still not true after ${timeoutMs} ms: ${check.toString()}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await setTimeout(delayMs);
  }
}
