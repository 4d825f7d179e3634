import { ConfigMaps } from "@reddwarf/core";
import { LocalRedis, RawWatch, TestCluster, until, WATCH_FORMS } from "@reddwarf/testing";

const PATH = "/api/v1/namespaces/default/configmaps";
const WRITERS = 16;
const WRITES_BETWEEN_KILLS = 200;

/** Reconnects from the last event that it got, as any client does, and keeps all that it is sent. */
function follow(cluster, form, from) {
  const connections = [];
  const events = () => connections.flatMap((watch) => watch.events);
  let isStopped = false;
  const following = (async () => {
    while (!isStopped) {
      const last = events().at(-1)?.object.metadata.resourceVersion ?? from;
      connections.push(await until(() => RawWatch.open(cluster.config, form, PATH, last)));
      await until(() => connections.at(-1).hasEnded || isStopped, 90_000);
    }
    connections.at(-1).close();
  })();
  return { connections, events, stop: () => ((isStopped = true), following) };
}

test("kill -9 of the API server and Redis under load loses no answered write, and no watch event", async () => {
  const redis = await LocalRedis.start();
  const cluster = await TestCluster.start({ redis });
  const list = () => cluster.client.list(ConfigMaps, { namespace: "default" });
  const start = (await list()).metadata.resourceVersion;
  const followers = WATCH_FORMS.map((form) => follow(cluster, form, start));

  const answered = [];
  let sent = 0;
  let isWriting = true;
  async function writeOne() {
    const { metadata } = await cluster.client.create(ConfigMaps, {
      metadata: { namespace: "default", name: `c${sent++}` },
    });
    answered.push(`${metadata.resourceVersion} ${metadata.name}`);
  }
  const writers = Array.from({ length: WRITERS }, async () => {
    while (isWriting) await until(() => !isWriting || writeOne());
  });
  async function underLoad() {
    const goal = answered.length + WRITES_BETWEEN_KILLS;
    await until(() => answered.length >= goal);
  }

  try {
    for (const victims of [["apiserver", "redis"], ["redis"], ["apiserver"], ["redis", "apiserver"]]) {
      await underLoad();
      await Promise.all(
        victims.map((victim) => (victim === "redis" ? redis.kill() : cluster.apiserver.stop("SIGKILL"))),
      );
      if (victims.includes("redis")) await redis.restart();
      if (victims.includes("apiserver")) cluster.apiserver = await cluster.startApiserver();
    }
    await underLoad();
    isWriting = false;
    await Promise.all(writers);

    const describe = ({ metadata }) => `${metadata.resourceVersion} ${metadata.name}`;
    const stored = (await list()).items.map(describe).sort((a, b) => parseInt(a) - parseInt(b));
    const present = new Set(stored);
    expect(answered.filter((write) => !present.has(write))).toEqual([]);
    for (const { events, connections } of followers) {
      await until(() => events().length >= stored.length);
      expect(events().map(({ type, object }) => `${type} ${describe(object)}`)).toEqual(
        stored.map((write) => `ADDED ${write}`),
      );
      expect(connections.length).toBeGreaterThan(1);
    }
  } finally {
    isWriting = false;
    await Promise.all(followers.map(({ stop }) => stop()));
    await cluster.stop();
  }
});
