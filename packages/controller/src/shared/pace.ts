import { pause } from "@reddwarf/client";

const OBJECTS_PER_MS = 4;
const REST_MS_MIN = 5;
const REST_MS_MAX = 1000;

/**
 * Ends X with a rest. Their changes come in floods, and each would otherwise cost a pass
 * over all of them and a status write. A pass over a few takes no rest.
 */
export async function restAfter(objectCount: number, signal: AbortSignal): Promise<void> {
  const restMs = Math.min(objectCount / OBJECTS_PER_MS, REST_MS_MAX);
  if (restMs >= REST_MS_MIN) await pause(restMs, signal);
}
