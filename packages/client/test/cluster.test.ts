import { setTimeout } from "node:timers/promises";
import {
  ConfigMaps,
  controllerReference,
  Events,
  isConflict,
  Secrets,
  SHARED_SOCKET_PATH,
} from "@reddwarf/core";
import { TestCluster, until } from "@reddwarf/testing";
import { connect, discover, runController } from "../src";
import { BACKLOG_MAX } from "../src/subscription";
import { cableTo } from "./cable";

let cluster, admin, namespace, cable, stopping, context, logged;

beforeAll(async () => {
  cluster = await TestCluster.start({ flags: ["--watch-log-bytes", "64Ki"] });
  admin = cluster.client;
});
afterAll(() => cluster.stop());

beforeEach(async () => {
  [namespace, cable, stopping, logged] = [
    await cluster.createNamespace(),
    await cableTo(cluster.port),
    new AbortController(),
    [],
  ];
  const log = (fields, message) => logged.push({ ...fields, message });
  const logger = { debug: log, info: log, warn: log, error: log };
  context = connect(
    { ...cluster.config, server: cable.url },
    { source: { component: "test" }, logger, signal: stopping.signal },
  );
});
afterEach(async () => {
  stopping.abort();
  await context.watchSet.stopped();
  cable.close();
});

const create = (name, more = {}) => admin.create(ConfigMaps, { metadata: { namespace, name, ...more } });
const change = (name, value) => admin.patch(ConfigMaps, { namespace, name }, { data: { value } });
const remove = (name) => admin.delete(ConfigMaps, { namespace, name });

function closedGate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

async function follow(scope = {}) {
  const watch = context.watchSet.watch(ConfigMaps, { namespace, ...scope });
  const seen = [];
  watch.subscribe(({ type, object }) => seen.push(`${type} ${object.metadata.name}`));
  await watch.synced;
  return { watch, seen };
}

describe("Client", () => {
  test("a refusal is a StatusError, and a missing object is not found", async () => {
    const stale = await create("a");
    await change("a", "1");
    expect(isConflict(await admin.update(ConfigMaps, stale).catch((error) => error))).toBe(true);
    await expect(admin.get(ConfigMaps, { namespace, name: "b/../a" })).rejects.toMatchObject({
      name: "StatusError",
    });
    expect(await admin.find(ConfigMaps, { namespace, name: "b" })).toBeUndefined();
  });

  test("discovery gives each resource once, in its preferred version", async () => {
    const { resources, staleGroups } = await discover(admin);
    expect(resources).toContainEqual({
      ...ConfigMaps,
      shortNames: ["cm"],
      verbs: expect.arrayContaining(["list", "watch"]),
    });
    expect(resources.filter(({ plural }) => plural === "horizontalpodautoscalers")).toMatchObject([
      { version: "v2" },
    ]);
    expect(staleGroups).toEqual([]);
  });

  test("a delete spares a later object of the same name", async () => {
    const first = await create("a");
    await remove("a");
    await create("a");
    await expect(admin.delete(ConfigMaps, first.metadata)).rejects.toMatchObject({ code: 409 });
  });

  test("stopping fails the requests that wait for a connection too", async () => {
    const requests = Array.from({ length: 200 }, () => context.client.list(ConfigMaps, { namespace }));
    stopping.abort();
    expect(new Set((await Promise.allSettled(requests)).map(({ status }) => status))).toEqual(
      new Set(["rejected"]),
    );
  });
});

describe.each([
  ["on one socket", true],
  ["where the server has no shared socket", false],
])("WatchSet %s", (_name, isShared) => {
  beforeEach(() => {
    const { transport } = context.client;
    const openSocket = transport.openSocket.bind(transport);
    if (!isShared)
      transport.openSocket = (path, accept) =>
        openSocket(path === SHARED_SOCKET_PATH ? `${path}-absent` : path, accept);
  });

  test("a feed of metadata lists what its reader picks, follows without a cache, and can stop alone", async () => {
    await Promise.all([create("picked"), create("passed")]);
    const [seen, feeding] = [[], new AbortController()];
    const fed = context.watchSet.feed(
      ConfigMaps,
      { namespace, metadataOnly: true, signal: feeding.signal },
      {
        pick: ({ metadata: { name } }) => (name === "picked" ? name : undefined),
        replace: (names) => seen.push(names),
        apply: ({ type, object }) => seen.push([type, object.metadata.name, object.data]),
      },
    );
    const { watch } = await follow();
    await until(() => seen.length > 0);
    await change("passed", "1");
    await until(() => expect(seen).toEqual([["picked"], ["MODIFIED", "passed", undefined]]));
    feeding.abort();
    await fed;
    await watch.shows(await change("passed", "2"));
    expect(seen).toHaveLength(2);
    expect(cable.connections === 1).toBe(isShared);
  });

  test("a list far larger than a watch's credit arrives whole, beside a watch that is refused", async () => {
    const data = { value: "x".repeat(200_000) };
    for (const name of "abcdefghij") await admin.create(ConfigMaps, { metadata: { namespace, name }, data });
    context.watchSet.watch({ ...ConfigMaps, plural: "nothings" });
    expect((await follow()).watch.cache.size).toBe(10);
    await until(() => expect(logged).toContainEqual(expect.objectContaining({ resource: "nothings" })));
  });

  test("those who ask for the same share one watch, and a latecomer gets the present state", async () => {
    await create("a");
    const first = await follow();
    await first.watch.shows(await create("b"));
    const connections = cable.connections;
    const second = await follow();
    await second.watch.shows(await change("a", "1"));
    expect(second.watch).toBe(first.watch);
    expect(cable.connections).toBe(connections);
    for (const { seen } of [first, second]) expect(seen).toEqual(["ADDED a", "ADDED b", "MODIFIED a"]);
  });

  test("another selector is another watch, which objects enter and leave", async () => {
    await follow();
    const { seen } = await follow({ labelSelector: "env in (a)" });
    await create("other");
    await create("a", { labels: { env: "a" } });
    await admin.patch(ConfigMaps, { namespace, name: "a" }, { metadata: { labels: null } });
    await until(() => expect(seen).toEqual(["ADDED a", "DELETED a"]));
    expect(context.watchSet.size).toBe(2);
  });

  test("a dropped connection resumes with no gap and no repeat", async () => {
    const { watch, seen } = await follow();
    await watch.shows(await create("a"));
    cable.pull();
    await change("a", "1");
    await create("brief");
    await remove("brief");
    const shown = watch.shows(await change("a", "2")).then(() => watch.cache.get(`${namespace}/a`).data);
    cable.plug();
    expect(await shown).toEqual({ value: "2" });
    expect(seen).toEqual(["ADDED a", "MODIFIED a", "ADDED brief", "DELETED brief", "MODIFIED a"]);
  });

  test("an expired watch lists again, and reports what it missed", async () => {
    for (const name of ["changed", "deleted", "replaced", "same"]) await create(name, { labels: { name } });
    const { watch, seen } = await follow();
    const byLabel = watch.cache.index(({ metadata }) => metadata.labels?.name);
    seen.length = 0;
    cable.pull();
    await Promise.all([remove("deleted"), remove("replaced")]);
    await create("replaced");
    for (let round = 0; round < 20; round++) await change("changed", String(round).repeat(20_000));
    const added = await create("added");
    cable.plug();
    await watch.shows(added);
    expect(seen.sort()).toEqual([
      "ADDED added",
      "ADDED replaced",
      "DELETED deleted",
      "DELETED replaced",
      "MODIFIED changed",
    ]);
    expect(["changed", "deleted", "replaced"].map((name) => byLabel(name).length)).toEqual([1, 0, 0]);
  });

  test("a late subscriber that is slow gets the cache first, then each change, one at a time", async () => {
    const { watch } = await follow();
    await watch.shows(await create("old"));
    const [seen, gate] = [[], closedGate()];
    watch.subscribe(async ({ type, object }) => {
      seen.push(`${type} ${object.metadata.name}`);
      await gate.opened;
    });
    await remove("old");
    await watch.shows(await create("new"));
    expect(seen).toEqual(["ADDED old"]);
    expect(context.watchSet.stats()).toMatchObject({ backlog: 2, events: 3 });
    expect(context.watchSet.stats().lagMs).toBeGreaterThan(0);
    gate.open();
    await until(() => expect(seen).toEqual(["ADDED old", "DELETED old", "ADDED new"]));
  });

  test("a subscriber that is far behind holds up its watch and no other, and then gets all", async () => {
    const { watch } = await follow();
    const secrets = context.watchSet.watch(Secrets, { namespace });
    const [names, gate] = [new Set(), closedGate()];
    watch.subscribe(({ object }) => gate.opened.then(() => names.add(object.metadata.name)));
    const total = BACKLOG_MAX + 600;
    const annotations = { padding: "x".repeat(1500) };
    for (let made = 0; made < total; made += 10)
      await Promise.all(Array.from({ length: 10 }, (_, n) => create(`c${made + n}`, { annotations })));
    await secrets.shows(await admin.create(Secrets, { metadata: { namespace, name: "last" } }));
    await until(() => context.watchSet.stats().backlog >= BACKLOG_MAX);
    expect(watch.cache.size).toBeLessThan(total - 100);

    // The slow one may itself be waiting for a write.
    await watch.shows(await change("c0", "seen while held"));
    gate.open();
    await until(() => names.size === total);
  });

  test("ten controllers over three kinds hold one connection, or one for each kind", async () => {
    const kinds = [ConfigMaps, Secrets, Events];
    for (let n = 0; n < 10; n++)
      void runController(
        { name: `c${n}`, for: kinds[n % 3], owns: kinds, reconcile: async () => {} },
        context,
      );
    await context.watchSet.synced();
    const connections = isShared ? 1 : 3;
    await until(
      () => expect([cable.open, context.watchSet.stats().connections]).toEqual([connections, connections]),
      10_000,
    );
  });

  test.each([1, 2])("no change is lost to drops, compaction or slow subscribers (seed %i)", async (seed) => {
    const random = (bound) => (seed = (seed * 48_271) % 2_147_483_647) % bound;
    const { watch } = await follow();
    const followers = [];
    const addFollower = (isSlow) => {
      const follower = { versions: new Map(), events: [], faults: [] };
      followers.push(follower);
      watch.subscribe(({ type, object: { metadata } }) => {
        const [known, version] = [follower.versions.get(metadata.uid), Number(metadata.resourceVersion)];
        const isInOrder =
          type === "ADDED" ? known === undefined : version + Number(type === "DELETED") > known;
        if (!isInOrder) follower.faults.push(`${type} ${metadata.name} at ${version} after ${known}`);
        if (type === "DELETED") follower.versions.delete(metadata.uid);
        else follower.versions.set(metadata.uid, version);
        follower.events.push(`${type} ${metadata.name}`);
        return isSlow ? setTimeout(3) : undefined;
      });
    };
    addFollower(false);
    addFollower(true);

    const [present, written] = [new Set(), []];
    let last;
    const writeOne = async () => {
      const name = `c${random(6)}`;
      const type = present.has(name) ? ["DELETED", "MODIFIED", "MODIFIED"][random(3)] : "ADDED";
      if (type === "DELETED") await remove(name).then(() => present.delete(name));
      else if (type === "MODIFIED") last = await change(name, String(written.length));
      else last = await create(name).finally(() => present.add(name));
      written.push(`${type} ${name}`);
    };
    const round = async ({ compacts }) => {
      for (let steps = 1 + random(6); steps > 0; steps--) await writeOne();
      cable.pull();
      for (let steps = 1 + random(6); steps > 0; steps--) await writeOne();
      for (let n = 0; compacts && n < 8; n++)
        await admin.create(Secrets, {
          metadata: { namespace, generateName: "f" },
          data: { a: "A".repeat(40_000) },
        });
      cable.plug();
      last = await create(`end-${written.length}`);
      written.push(`ADDED ${last.metadata.name}`);
      await watch.shows(last);
    };

    // While the log holds them, every change arrives.
    for (let n = 0; n < 2; n++) await round({ compacts: false });
    for (const { events } of followers) await until(() => expect(events).toEqual(written));
    // Past it, each subscriber still ends with the server's state, and never goes back.
    for (const compacts of [true, random(2) === 0]) {
      addFollower(random(2) === 0);
      await round({ compacts });
    }
    const { items } = await admin.list(ConfigMaps, { namespace });
    const versions = new Map(items.map(({ metadata }) => [metadata.uid, Number(metadata.resourceVersion)]));
    for (const follower of followers)
      await until(() => expect(follower).toMatchObject({ versions, faults: [] }));
    expect(context.watchSet.stats().relists).toBeGreaterThan(0);
    expect(context.watchSet.stats().restarts).toBeGreaterThanOrEqual(4);
  });

  test("one subscriber's bug costs the others nothing", async () => {
    context.watchSet.watch(ConfigMaps, { namespace }).subscribe(() => JSON.parse("{"));
    const { watch, seen } = await follow();
    await watch.shows(await create("a"));
    expect(seen).toEqual(["ADDED a"]);
    expect(logged).toMatchObject([{ message: "a subscriber failed" }]);
  });

  test("stopping releases those who wait on a server that is out of reach", async () => {
    cable.pull();
    const watch = context.watchSet.watch(ConfigMaps, { namespace });
    const waits = Promise.all([context.watchSet.synced(), watch.shows(await create("a"))]);
    await until(() => logged.some(({ message }) => message === "watch failed; retrying"));
    stopping.abort();
    await waits;
    expect(watch.cache.size).toBe(0);
  });
});

test("a controller reconciles what exists, retries a failure, and follows what it owns", async () => {
  const owner = await create("owner");
  const passes = [];
  const running = runController(
    {
      name: "test",
      for: ConfigMaps,
      owns: [Secrets],
      async reconcile(object, key) {
        if (key === `${namespace}/owner` && passes.push(object?.metadata.name) === 1)
          throw new Error("not yet");
      },
    },
    context,
  );
  await until(() => passes.length === 2);
  await admin.create(Secrets, {
    metadata: { namespace, name: "s", ownerReferences: [controllerReference(ConfigMaps, owner)] },
  });
  await until(() => passes.length === 3);
  await remove("owner");
  await until(() => expect(passes).toEqual(["owner", "owner", "owner", undefined]));
  stopping.abort();
  await running;
});

describe("EventRecorder", () => {
  const note = { type: "Warning", reason: "Tested", message: "again" };
  const stored = async () => (await admin.list(Events, { namespace })).items;
  const untilCounts = (counts) =>
    until(async () => expect((await stored()).map(({ count }) => count).sort()).toEqual(counts));

  test("a repeat raises the count, also after the first has expired", async () => {
    const object = await create("a");
    context.events.record(ConfigMaps, object, note);
    await untilCounts([1]);
    context.events.record(ConfigMaps, object, note);
    await untilCounts([2]);
    const [event] = await stored();
    expect(event).toMatchObject({
      ...note,
      involvedObject: { kind: "ConfigMap", uid: object.metadata.uid },
      source: { component: "test" },
    });
    await admin.delete(Events, event.metadata);
    context.events.record(ConfigMaps, object, note);
    context.events.record(ConfigMaps, object, { ...note, message: "x".repeat(5000) });
    await untilCounts([1, 3]);
  });

  test("an object's Events are listed in the order in which they happened", async () => {
    const object = await create("a");
    const messages = Array.from({ length: 12 }, (_, step) => `step ${step}`);
    for (const message of messages) context.events.record(ConfigMaps, object, { ...note, message });
    await untilCounts(messages.map(() => 1));
    expect((await stored()).map(({ message }) => message)).toEqual(messages);
  });

  test("an Event outlasts a lost connection, and a refused one holds up no other", async () => {
    const object = await create("a");
    cable.pull();
    context.events.record(
      ConfigMaps,
      { metadata: { ...object.metadata, uid: "other", namespace: "missing" } },
      note,
    );
    context.events.record(ConfigMaps, object, note);
    await until(() => logged.length > 0);
    cable.plug();
    await untilCounts([1]);
  });
});
