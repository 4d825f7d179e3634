// The memory of Redis and of each daemon, under updates to a fixed set of objects.
//   [UPDATES=200000] [APISERVER_FLAGS="--watch-log-bytes 8Mi"] pnpm bench:soak
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Client, loadKubeconfig } from "@reddwarf/client";
import {
  built,
  findProgram,
  LocalRedis,
  Program,
  REPOSITORY,
  run,
  scratchDirectory,
  until,
} from "@reddwarf/testing";
import { createObjects, update } from "./updates";

const UPDATES = Number(process.env.UPDATES ?? 200_000);
const APISERVER_FLAGS = process.env.APISERVER_FLAGS?.split(" ") ?? [];
const WRITERS = 16;
const SAMPLES = 40;
const MIB = 2 ** 20;
/** From the third quarter of the run to the fourth. Over 50,000 updates, 1 MiB is 21 bytes for each. */
const LIVE_GROWTH_MAX = { bytes: MIB, share: 0.03 };
const RESIDENT_GROWTH_MAX = { bytes: 4 * MIB, share: 0.1 };

const directory = scratchDirectory();
const daemons = new Map<string, Program>();
let redis: LocalRedis;
let client: Client | undefined;

async function start(daemon, ready: RegExp, flags: string[]) {
  const [node, program] = built(daemon);
  const probe = ["--expose-gc", "--require", join(REPOSITORY, "bench/soak/probe.cjs")];
  daemons.set(daemon, new Program([node, ...probe, program, ...flags]));
  await daemons.get(daemon).printed(ready);
}

beforeAll(async () => {
  redis = await LocalRedis.start();
  const as = (user) => ["--kubeconfig", join(directory, `${user}.kubeconfig`)];
  const store = ["--redis-url", redis.url, ...APISERVER_FLAGS];
  await start("apiserver", /serving the API/, ["--data-dir", directory, "--port", "0", ...store]);
  await start("scheduler", /leading/, as("scheduler"));
  // The Events about pods that come and go are no fixed set until they expire.
  await start("controller", /leading/, [...as("controller"), "--event-ttl", "30s"]);
  const simulated = ["--runtime", "simulated", "--pod-network", "loopback"];
  await start("node-agent", /the node is ready/, [
    ...as("agent"),
    "--data-dir",
    join(directory, "node"),
    ...simulated,
  ]);
  client = new Client(await loadKubeconfig(join(directory, "kubeconfig")));
  await createObjects(client);
});

afterAll(async () => {
  client?.close();
  await Promise.all([...daemons.values()].map((daemon) => daemon.stop("SIGKILL")));
  await redis.stop();
  rmSync(directory, { recursive: true, force: true });
});

async function sample() {
  const info = await run([
    findProgram("redis-cli"),
    "-s",
    redis.url.replace("unix://", ""),
    "INFO",
    "memory",
  ]);
  const fact = (name) => Number(new RegExp(`^${name}:(\\d+)`, "m").exec(info.stdout)[1]);
  const memory = { redis: { resident: fact("used_memory_rss"), live: fact("used_memory") } };
  for (const [name, daemon] of daemons) {
    const { length } = daemon.stdout;
    daemon.child.kill("SIGUSR2");
    const [, resident, live] = await until(() => /^memory (\d+) (\d+)\n/m.exec(daemon.stdout.slice(length)));
    memory[name] = { resident: Number(resident), live: Number(live) };
  }
  return memory;
}

const mib = (bytes) => (bytes / MIB).toFixed(1);
const print = (cells) => process.stdout.write(`${cells.map((cell) => String(cell).padStart(15)).join("")}\n`);

test(
  `memory is flat under ${UPDATES} updates`,
  async () => {
    const samples = [];
    const names = ["redis", ...daemons.keys()];
    print(["live/resident", ...names]);
    for (let made = 0; samples.length < SAMPLES;) {
      const goal = (UPDATES * (samples.length + 1)) / SAMPLES;
      const write = async () => {
        while (made < goal) await update(client, made++);
      };
      await Promise.all(Array.from({ length: WRITERS }, write));
      samples.push(await sample());
      print([
        made,
        ...Object.values(samples.at(-1)).map(({ live, resident }) => `${mib(live)}/${mib(resident)}`),
      ]);
    }

    // The logs are trimmed by the half, so single samples swing.
    const mean = (quarter, name, measure) => {
      const own = samples.slice(((quarter - 1) * SAMPLES) / 4, (quarter * SAMPLES) / 4);
      return own.reduce((sum, each) => sum + each[name][measure], 0) / own.length;
    };
    for (const quarter of [2, 3, 4])
      print([
        `quarter ${quarter}`,
        ...names.map((name) => `${mib(mean(quarter, name, "live"))}/${mib(mean(quarter, name, "resident"))}`),
      ]);
    const grown = names.flatMap((name) =>
      Object.entries({ live: LIVE_GROWTH_MAX, resident: RESIDENT_GROWTH_MAX }).flatMap(
        ([measure, { bytes, share }]) => {
          const [before, after] = [mean(3, name, measure), mean(4, name, measure)];
          return after - before > Math.max(bytes, before * share)
            ? `${name}, ${measure}: from ${mib(before)} to ${mib(after)} MiB`
            : [];
        },
      ),
    );
    expect(grown).toEqual([]);
  },
  24 * 3600_000,
);
