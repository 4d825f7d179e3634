import { ConfigMaps } from "@reddwarf/core";
import { poll, type Workload } from "../bench";
import { configMap } from "../objects";
import { perSecond, repeat } from "../timing";

const CREATES = 300;
const WRITERS = 8;

/** Many watches of one namespace, each on its own connection, see the same creates. */
export const fanout: Workload = async (bench) => {
  const { watchers } = bench.options;
  const namespace = await bench.namespace();
  // The cluster's own ConfigMap must not be counted as one of the creates.
  const rootCa = () => bench.client.find(ConfigMaps, { namespace, name: "kube-root-ca.crt" });
  await poll("kube-root-ca.crt", rootCa, bench.stopping.signal);
  const audience = await Promise.all(
    Array.from({ length: watchers }, () => bench.arrivals(ConfigMaps, { namespace })),
  );

  bench.figures.fanoutEventsPerS = await perSecond(watchers * CREATES, async () => {
    await repeat(CREATES, (index) => bench.create(ConfigMaps, namespace, configMap(`map-${index}`)), WRITERS);
    await Promise.all(audience.map((arrivals) => arrivals.reach(CREATES)));
  });
};
