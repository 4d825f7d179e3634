import { WIDTH } from "./driver";

/** Runs `job` for 0, 1 and so on, `width` at a time. After a failure it starts no more. */
export async function repeat(
  count: number,
  job: (index: number) => Promise<unknown>,
  width = WIDTH,
): Promise<void> {
  let next = 0;
  const worker = async () => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: width }, worker)).finally(() => (next = count));
}

export async function elapsedMs(job: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

export async function perSecond(count: number, job: () => Promise<unknown>): Promise<number> {
  return (1000 * count) / (await elapsedMs(job));
}

/** By nearest rank, so it is always one of the samples. */
export function percentile(samples: readonly number[], rank: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * rank) / 100) - 1] ?? NaN;
}
