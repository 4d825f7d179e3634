import { pause } from "@reddwarf/client";

/** For the head of a loop: waits, and resolves with false once the signal has fired. */
export async function nextRound(delayMs: number, signal: AbortSignal): Promise<boolean> {
  await pause(delayMs, signal);
  return !signal.aborted;
}
