// What history costs: the same writes against an API server with it and one without, in turns.   pnpm bench:history
import { ConfigMaps } from "@reddwarf/core";
import { LocalRedis, TestCluster } from "@reddwarf/testing";

const [ROUNDS, WRITES, WRITERS] = [15, 2000, 32];
const metadata = (round, index) => ({ namespace: "default", name: `c${round}-${index}` });
const data = (fill) => ({ v: fill.repeat(1000) });

const WORKLOADS = {
  creates: (client, round, index) =>
    client.create(ConfigMaps, { metadata: metadata(round, index), data: data("a") }),
  updates: (client, round, index) =>
    client.update(ConfigMaps, { metadata: metadata(round, index), data: data("b") }),
};

async function perSecond(write) {
  const began = performance.now();
  let next = 0;
  const writer = async () => {
    while (next < WRITES) await write(next++);
  };
  await Promise.all(Array.from({ length: WRITERS }, writer));
  return (1000 * WRITES) / (performance.now() - began);
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

test("writes with and without history", async () => {
  const start = async (flags) => TestCluster.start({ redis: await LocalRedis.start(), flags });
  const clusters = { on: await start([]), off: await start(["--history-max-bytes", "0"]) };
  const rounds = { creates: [], updates: [] };
  try {
    // The first round only warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [name, write] of Object.entries(WORKLOADS)) {
        const rates = {};
        for (const side of round % 2 ? ["on", "off"] : ["off", "on"])
          rates[side] = await perSecond((index) => write(clusters[side].client, round, index));
        if (round > 0) rounds[name].push(rates);
      }
    }
  } finally {
    await Promise.all(Object.values(clusters).map((cluster) => cluster.stop()));
  }
  for (const [name, rates] of Object.entries(rounds)) {
    const [on, off] = ["on", "off"].map((side) => median(rates.map((each) => each[side])).toFixed(0));
    const cost = 100 * (1 - median(rates.map((each) => each.on / each.off)));
    process.stdout.write(
      `${name}: ${on}/s with history, ${off}/s without; it costs ${cost.toFixed(1)}% in the median pair\n`,
    );
  }
}, 600_000);
