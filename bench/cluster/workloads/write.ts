import { resourcePath } from "@reddwarf/client";
import { ConfigMaps } from "@reddwarf/core";
import type { Workload } from "../bench";
import { configMap } from "../objects";
import { perSecond, repeat } from "../timing";

/** Creates ConfigMaps of 1 kB, after a quarter as many to warm up, and then gets each twice. */
export const write: Workload = async (bench) => {
  const { figures, driver } = bench;
  const { writes } = bench.options;
  const namespace = await bench.namespace();
  const create = (name: string) => bench.create(ConfigMaps, namespace, configMap(name));
  const get = (name: string) => driver.send("GET", resourcePath(ConfigMaps, { namespace, name }));

  await repeat(writes / 4, (index) => create(`warm-up-${index}`));
  figures.writesPerS = await perSecond(writes, () => repeat(writes, (index) => create(`map-${index}`)));
  figures.getsPerS = await perSecond(2 * writes, () =>
    repeat(2 * writes, (index) => get(`map-${index % writes}`)),
  );
};
