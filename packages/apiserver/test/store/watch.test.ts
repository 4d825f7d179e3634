import { parseLabelSelector } from "@reddwarf/core";
import { startRedis, until } from "@reddwarf/testing";
import fc from "fast-check";
import { afterTest, drain, openStore, put, rawConnection, remove } from "./fixture";

const inEnvironment = (env) => ({ labels: parseLabelSelector(`env=${env}`) });
const padding = (bytes) => ({ padding: "x".repeat(bytes) });

let redis;
beforeEach(async () => {
  redis = await startRedis();
  afterTest(() => redis.stop());
});

test("an object that leaves a selection is deleted from it, and added when it returns", async () => {
  const store = await openStore(redis);
  const watcher = store.watch("things", inEnvironment("a"));
  for (const env of ["a", "b", "c", "a"]) await put(store, "x", { labels: { env } });
  expect(drain(watcher)).toEqual(["ADDED x", "DELETED x", "ADDED x"]);
});

test("a watch from any revision replays all that followed or gets 410, also on a server started later", async () => {
  const logBytesMax = 8192;
  const store = await openStore(redis, { logBytesMax });
  const history = [];
  for (let index = 0; index < 40; index++) {
    history.push([(await put(store, `a${index}`, padding(200))).revision, `ADDED a${index}`]);
    history.push([(await remove(store, `a${index}`)).revision, `DELETED a${index}`]);
  }
  for (const server of [store, await openStore(redis, { logBytesMax })]) {
    const outcomes = history.map(([revision], index) => {
      const events = drain(server.watch("things", {}, revision));
      if (events[0] === "ERROR 410") return "-";
      expect(events).toEqual(history.slice(index + 1).map(([, event]) => event));
      return "+";
    });
    expect(outcomes.join("")).toMatch(/^-{10,}\+{5,}$/);
  }
});

test("the log in Redis stays within its bytes", async () => {
  const store = await openStore(redis, { logBytesMax: 20_000 });
  for (let count = 0; count < 200; count++) await put(store, "lease", { count, ...padding(500) });
  expect(await (await rawConnection(redis)).xlen(`{${redis.prefix}}:log`)).toBeLessThanOrEqual(20);
});

test("a watcher that doesn't read falls behind alone", async () => {
  const store = await openStore(redis);
  const [slow, quick] = [store.watch("things", {}), store.watch("things", {})];
  const seen = [];
  quick.onReady = () => seen.push(...drain(quick));
  for (let index = 0; index < 40; index++) await put(store, `a${index}`, padding(100_000));
  seen.push(...drain(quick));
  expect([slow.hasFallenBehind, drain(slow)]).toEqual([true, []]);
  expect([quick.hasFallenBehind, seen.length]).toEqual([false, 40]);
});

test("a list at any revision, and the events after it, give the present list", async () => {
  const store = await openStore(redis);
  const step = fc.record({ name: fc.constantFrom("a", "b", "c"), env: fc.constantFrom("a", "b", undefined) });
  const selection = inEnvironment("a");
  const versions = (objects) => new Map(objects.map(({ key, revision }) => [key, revision]));
  const property = fc.asyncProperty(fc.array(step, { maxLength: 12 }), async (steps) => {
    const first = store.revision;
    await Promise.all(
      steps.map(({ name, env }) => (env ? put(store, name, { labels: { env } }) : remove(store, name))),
    );
    for (let revision = first; revision <= store.revision; revision++) {
      const state = versions(store.select("things", selection, revision));
      const watcher = store.watch("things", selection, revision);
      let last = revision;
      for (const { type, object } of watcher.take(Infinity)) {
        expect(object.revision).toBeGreaterThan(last);
        expect(state.has(object.key)).toBe(type !== "ADDED");
        if (type === "DELETED") state.delete(object.key);
        else state.set(object.key, object.revision);
        last = object.revision;
      }
      watcher.close();
      expect(state).toEqual(versions(store.select("things", selection)));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a server that has been the only writer shows another's commits in their place among its own", async () => {
  const [busy, other] = [await openStore(redis), await openStore(redis)];
  const watcher = busy.watch("things", {});
  const commits = [];
  const commit = async (store, name) => commits.push([(await put(store, name)).revision, `ADDED ${name}`]);
  for (let index = 0; index < 30; index++)
    await Promise.all([commit(busy, `own${index}`), index % 10 === 9 && commit(other, `other${index}`)]);
  await commit(other, "last");

  const events = [];
  await until(() => events.push(...drain(watcher)) >= commits.length);
  expect(events).toEqual(commits.sort(([a], [b]) => a - b).map(([, event]) => event));
});
