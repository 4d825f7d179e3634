import { cpSync, rmSync } from "node:fs";
import { LocalRedis, startRedis, until } from "@reddwarf/testing";
import { ClaimTaken } from "../../src/store/errors";
import {
  afterTest,
  drain,
  keyOf,
  openBackend,
  openStore,
  put,
  rawConnection,
  remove,
  thing,
  write,
} from "./fixture";

const times = (count, task) => Promise.all(Array.from({ length: count }, (_, index) => task(index)));

describe("servers that share a store", () => {
  let redis, one, other;
  beforeEach(async () => {
    redis = await startRedis();
    afterTest(() => redis.stop());
    [one, other] = [await openStore(redis), await openStore(redis)];
  });

  test("give out every revision once, with no gap", async () => {
    const first = one.revision + 1;
    const stored = await times(600, (index) => put(index % 2 ? one : other, `a${index}`));
    const revisions = stored.map(({ revision }) => revision).sort((a, b) => a - b);
    expect(revisions).toEqual(revisions.map((_, index) => first + index));
  });

  test("lose no update when they race for one key", async () => {
    const increment = (current) => ({
      op: "put",
      object: thing("n", { count: (current?.parse().count ?? 0) + 1 }),
    });
    await times(60, (index) => write(index % 2 ? one : other, "n", increment));
    await one.sync();
    expect(one.get(keyOf("n")).parse().count).toBe(60);
  });

  test("read each other's answered writes", async () => {
    for (let count = 0; count < 100; count++) {
      await put(one, "a", { count });
      await other.sync();
      expect(other.get(keyOf("a")).parse().count).toBe(count);
    }
  });

  test("grant a claim to one object, until that lets it go", async () => {
    const results = await Promise.allSettled([put(one, "a", { port: 80 }), put(other, "b", { port: 80 })]);
    expect(results.filter(({ reason }) => reason instanceof ClaimTaken)).toHaveLength(1);
    const [winner, loser] = results[0].status === "fulfilled" ? ["a", "b"] : ["b", "a"];
    await remove(one, winner);
    expect((await put(other, loser, { port: 80 })).claims).toEqual(["port/80"]);
  });

  test("decide again when an object that a write relies on has changed", async () => {
    await put(one, "gate", { open: true });
    const entering = write(one, "guest", async () => {
      const gate = one.get(keyOf("gate"));
      if (!gate.parse().open) throw new Error("closed");
      await put(other, "gate", { open: false });
      return { op: "put", object: thing("guest"), relyingOn: [gate] };
    });
    await expect(entering).rejects.toThrow("closed");
    expect(one.get(keyOf("guest"))).toBeUndefined();
  });

  test("commit a batch once when its reply is lost", async () => {
    const backend = await openBackend(redis);
    const commit = backend.commit.bind(backend);
    let sent = 0;
    backend.commit = async (batch) => {
      const results = await commit(batch);
      if (++sent === 1) throw new Error("connection reset");
      return results;
    };
    const watcher = one.watch("things", {}, one.revision);
    await put(await openStore(redis, { backend }), "a");
    await one.sync();
    expect({ sent, events: drain(watcher) }).toEqual({ sent: 2, events: ["ADDED a"] });
  });

  test("are joined by one that loads while they write", async () => {
    await times(3000, (index) => put(one, `a${index}`));
    const churn = times(3000, (index) =>
      index % 2 ? remove(one, `a${index}`) : put(other, `a${index}`, { index }),
    );
    const late = await openStore(redis);
    await churn;
    await Promise.all([one.sync(), late.sync()]);
    const contentOf = (store) =>
      store
        .select("things", {})
        .map(({ json }) => String(json))
        .sort();
    expect(contentOf(late)).toHaveLength(1500);
    expect(contentOf(late)).toEqual(contentOf(one));
  });

  test("are apart from those with another prefix", async () => {
    await put(one, "a");
    const connection = await rawConnection(redis);
    afterTest(async () => connection.del(await connection.keys(`{${redis.prefix}-b}:*`)));
    expect((await openStore({ url: redis.url, prefix: `${redis.prefix}-b` })).objectCount).toBe(0);
  });

  test("refuse a format from the future", async () => {
    await (await rawConnection(redis)).hset(`{${redis.prefix}}:meta`, "format", "99");
    await expect(openStore(redis)).rejects.toThrow(/the store has format 99.*upgrade/);
  });
});

test("after a restore no revision is issued again, and old watches get 410", async () => {
  const redis = await LocalRedis.start();
  const [live, backup] = [`${redis.directory}/appendonlydir`, `${redis.directory}/backup`];
  afterTest(() => redis.stop());
  const store = await openStore(redis);
  await put(store, "kept");
  cpSync(live, backup, { recursive: true });
  const lost = await put(store, "lost");
  const watcher = store.watch("things", {}, lost.revision);

  await redis.kill();
  rmSync(live, { recursive: true });
  cpSync(backup, live, { recursive: true });
  await redis.restart();

  const next = await until(() => put(store, "next"));
  expect(next.revision).toBeGreaterThan(lost.revision);
  expect(Number.isSafeInteger(next.revision)).toBe(true);
  expect(drain(watcher)).toEqual(["ERROR 410"]);
  expect(drain(store.watch("things", {}, lost.revision))).toEqual(["ERROR 410"]);
  expect(drain(store.watch("things", {}))).toEqual(["ADDED kept", "ADDED next"]);
});
