import { type ControllerContext, WorkQueue } from "@reddwarf/client";
import { isConflict } from "@reddwarf/core";

const WIDTH = 16;
const RETRY = { firstMs: 200, maxMs: 5000 };
const WARNING_INTERVAL_MS = 10_000;

/** A queue for one kind of write. In an outage thousands fail alike, so it warns of only one now and then. */
export function choreQueue(
  what: string,
  { logger, signal }: ControllerContext,
  work: (key: string) => Promise<void>,
): WorkQueue {
  let warnedAtMs = -Infinity;
  const onError = (key: string, error: unknown) => {
    if (isConflict(error) || performance.now() - warnedAtMs < WARNING_INTERVAL_MS) return;
    warnedAtMs = performance.now();
    logger.warn({ key, error: String(error) }, `could not ${what}; retrying`);
  };
  return new WorkQueue({ concurrency: WIDTH, retry: RETRY, signal, work, onError });
}

/** Works on a few items at a time. A failure starts no more, and is thrown once the rest have ended. */
export async function forEach<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  // A generator, unlike an array's iterator, ends for all its readers when one of them throws.
  const remaining = (function* () {
    yield* items;
  })();
  const workers = Array.from({ length: WIDTH }, async () => {
    for (const item of remaining) await work(item);
  });
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
