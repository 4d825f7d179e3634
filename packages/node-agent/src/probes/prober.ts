import type { Probe } from "@reddwarf/core";

export interface ProbeEnvironment {
  readonly startedAtMs: number;
  readonly check: () => Promise<boolean>;
  readonly wait: (delayMs: number) => Promise<void>;
  readonly signal: AbortSignal;
}

/** Probes until the signal fires. Yields its first verdict and each change, once the threshold is reached. */
export async function* verdicts(
  { initialDelaySeconds = 0, periodSeconds = 10, successThreshold = 1, failureThreshold = 3 }: Probe,
  { startedAtMs, check, wait, signal }: ProbeEnvironment,
): AsyncGenerator<boolean> {
  const isStopped = () => signal.aborted;
  let verdict: boolean | undefined;
  let last: boolean | undefined;
  let streak = 0;
  for (let dueMs = startedAtMs + initialDelaySeconds * 1000; ;) {
    await wait(Math.max(dueMs - Date.now(), 0));
    if (isStopped()) return;
    dueMs = Date.now() + periodSeconds * 1000;
    const result = await check();
    if (isStopped()) return;
    streak = result === last ? streak + 1 : 1;
    last = result;
    if (result !== verdict && streak >= (result ? successThreshold : failureThreshold))
      yield (verdict = result);
  }
}
