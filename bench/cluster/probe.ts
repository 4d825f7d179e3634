import { resourcePath } from "@reddwarf/client";
import { ConfigMaps } from "@reddwarf/core";
import type { Bench } from "./bench";
import { WIDTH } from "./driver";
import { configMap } from "./objects";
import { elapsedMs, percentile, repeat } from "./timing";

const INTERVAL_MS = 10;
const SAMPLES_MIN = 300;

/**
 * The 99th percentile of single gets and writes under a disturbance, which is repeated until there are enough of them.
 * They leave by the clock: a probe that awaited each answer would see a long stall as one slow request.
 */
export async function probeDuring(bench: Bench, disturb: () => Promise<void>) {
  const namespace = await bench.namespace();
  const pathOf = (index: number) => resourcePath(ConfigMaps, { namespace, name: `probe-${index % WIDTH}` });
  await repeat(WIDTH, (index) => bench.create(ConfigMaps, namespace, configMap(`probe-${index}`)));

  const gets: Promise<number>[] = [];
  const writes: Promise<number>[] = [];
  const timed = (request: () => Promise<void>) => {
    const took = elapsedMs(request);
    // It is awaited only later.
    took.catch(() => undefined);
    return took;
  };
  const timer = setInterval(() => {
    const index = gets.length;
    const changed = configMap(`probe-${index % WIDTH}`, String(index).padEnd(1000));
    gets.push(timed(() => bench.driver.send("GET", pathOf(index + WIDTH / 2))));
    writes.push(timed(() => bench.driver.send("PUT", pathOf(index), changed)));
  }, INTERVAL_MS);
  try {
    while (gets.length < SAMPLES_MIN) await disturb();
  } finally {
    clearInterval(timer);
  }
  return {
    getMs: percentile(await Promise.all(gets), 99),
    writeMs: percentile(await Promise.all(writes), 99),
  };
}
