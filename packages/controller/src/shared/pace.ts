import { type Outcome, pause } from "@reddwarf/client";

const OBJECTS_PER_MS = 4;
const REST_MS_MIN = 5;
const REST_MS_MAX = 1000;

/**
 * Ends a pass over many objects with a rest. Their changes come in floods, and each would otherwise cost a pass
 * over all of them and a status write. A pass over a few takes no rest.
 */
export async function restAfter(objectCount: number, signal: AbortSignal): Promise<void> {
  const restMs = Math.min(objectCount / OBJECTS_PER_MS, REST_MS_MAX);
  if (restMs >= REST_MS_MIN) await pause(restMs, signal);
}

/** Infinity if none is still to come. */
export function soonestAfter(nowMs: number, timesMs: readonly number[]): number {
  return timesMs.reduce((next, atMs) => (atMs > nowMs ? Math.min(next, atMs) : next), Infinity);
}

/** Asks for another pass at the earliest of these times, unless all are Infinity. */
export function againAt(...timesMs: number[]): Outcome {
  const nextMs = Math.min(...timesMs);
  return nextMs < Infinity ? { requeueAfterMs: nextMs - Date.now() } : undefined;
}
