import { Client } from "@reddwarf/client";
import {
  CHANGES_PATH,
  ConfigMaps,
  Events,
  Leases,
  Nodes,
  RoleBindings,
  Roles,
  Secrets,
  ServiceAccounts,
} from "@reddwarf/core";
import { LocalRedis, TestCluster, until } from "@reddwarf/testing";
import fc from "fast-check";
import { Redis } from "ioredis";

let cluster, admin, namespace;
const query = (parameters) => String(new URLSearchParams(parameters));
const changes = (parameters = {}, client = admin) =>
  client.transport.read(`${CHANGES_PATH}?${query({ namespace, ...parameters })}`);
const read = (path, parameters, client = admin) =>
  client.transport.read(`/api/v1/namespaces/${namespace}/${path}?${query(parameters)}`);
const put = (name, data, labels) => admin.apply(ConfigMaps, { metadata: { namespace, name, labels }, data });
const told = ({ items }) => items.map(({ kind, name, summary }) => `${kind}/${name} ${summary}`);

function useCluster(...flags) {
  beforeAll(async () => {
    cluster = await TestCluster.start({ redis: await LocalRedis.start(), flags });
    admin = cluster.client;
  });
  afterAll(() => cluster.stop());
  beforeEach(async () => (namespace = await cluster.createNamespace()));
}

describe("history", () => {
  // Far shorter than what the tests look back over.
  useCluster("--watch-log-bytes", "4Ki");

  test("a list at a revision is the list that was taken then", async () => {
    const step = fc.record({
      name: fc.constantFrom("a", "b", "c", "d"),
      value: fc.option(fc.string({ maxLength: 300 }), { freq: 3 }),
      side: fc.constantFrom("left", "right"),
    });
    const selections = [{}, { labelSelector: "side=left" }, { fieldSelector: "metadata.name!=a" }];
    const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 15 }), async (steps) => {
      const taken = [];
      for (const [index, { name, value, side }] of steps.entries()) {
        if (value !== null) await put(name, { value }, { side });
        else await admin.delete(ConfigMaps, { namespace, name }).catch(() => undefined);
        const selection = selections[index % selections.length];
        taken.push([selection, await read("configmaps", selection)]);
      }
      for (const [selection, list] of taken)
        expect(await read("configmaps", { ...selection, at: list.metadata.resourceVersion })).toEqual(list);
    });
    await fc.assert(property, { seed: 10, numRuns: 12 });
  });

  test("says who changed what and when, and shows each side, for a deleted object too", async () => {
    const first = await put("a", { k: "1" });
    await until(async () => Date.now() > Date.parse((await changes()).items[0].time));
    const second = await put("a", { k: "2", more: "x".repeat(100) });
    await admin.delete(ConfigMaps, first.metadata);
    const list = await changes({ resource: "configmaps", name: "a", objects: true });
    expect(told(list)).toEqual([
      "ConfigMap/a deleted",
      "ConfigMap/a data.k: 1 → 2, data.more added",
      "ConfigMap/a created",
    ]);
    const [, update, creation] = list.items;
    expect(update).toMatchObject({
      action: "updated",
      isByPerson: true,
      client: "reddwarf-client",
      before: first,
      after: second,
    });
    expect(await read("configmaps/a", { at: creation.time })).toEqual(first);
    await expect(read("configmaps/a", { at: list.items[0].revision })).rejects.toMatchObject({ code: 404 });
    expect((await changes({ since: update.time })).items).toHaveLength(2);
    expect((await changes({ until: creation.time })).items).toMatchObject([
      { kind: "ConfigMap" },
      { kind: "Namespace" },
    ]);

    const page = await changes({ limit: 2 });
    expect(
      told(await changes({ resource: "configmaps", before: page.metadata.continue, objects: true })),
    ).toEqual(["ConfigMap/a created"]);
    const waiting = changes({ after: page.metadata.resourceVersion, wait: true });
    await put("b", {});
    expect(told(await waiting)).toEqual(["ConfigMap/b created"]);
  });

  test("masks a Secret unless asked, and keeps it encrypted", async () => {
    const write = (data) => {
      const annotations = { copy: JSON.stringify(data) };
      return admin.apply(Secrets, { metadata: { namespace, name: "s", annotations }, data });
    };
    const [kept, old, fresh] = ["kept value", "old value", "new value"].map(btoa);
    const { metadata } = await write({ kept, changed: old });
    await write({ kept, changed: fresh });
    const at = metadata.resourceVersion;
    const shown = [
      await changes({ objects: true }),
      await read("secrets", { at }),
      await read("secrets/s", { at }),
    ];
    expect(shown[0].items[0].after.data).toEqual({ kept: "***", changed: "*** changed" });
    expect(shown[0].items[0].summary).toContain("data.changed changed");
    const redis = new Redis(cluster.redis.url.slice("unix://".length));
    const stored = await redis.xrange("{test}:history:bodies", "-", "+").finally(() => redis.disconnect());
    for (const value of [kept, old, fresh]) expect(JSON.stringify([shown, stored])).not.toContain(value);

    expect((await read("secrets/s", { at, reveal: true })).data.changed).toBe(old);
    const [revealed] = (await changes({ objects: true, reveal: true })).items;
    expect([revealed.before.data.changed, revealed.summary]).toEqual([old, shown[0].items[0].summary]);
  });

  test("shows a user what they may read, and no more", async () => {
    const metadata = { namespace, name: "reader" };
    await admin.create(ServiceAccounts, { metadata });
    const rules = [
      { apiGroups: [""], resources: ["configmaps"], resourceNames: ["mine"], verbs: ["get", "patch"] },
    ];
    await admin.create(Roles, { metadata, rules });
    const roleRef = { apiGroup: Roles.group, kind: "Role", name: "reader" };
    await admin.create(RoleBindings, {
      metadata,
      roleRef,
      subjects: [{ kind: "ServiceAccount", ...metadata }],
    });
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/reader/token`;
    const { token } = (await admin.transport.request("POST", path, { spec: {} })).status;
    const reader = new Client({ server: cluster.config.server, ca: cluster.config.ca, token });
    await put("theirs", {});
    const at = (await put("mine", {})).metadata.resourceVersion;
    await reader.patch(ConfigMaps, { namespace, name: "mine" }, { data: { by: "a robot" } });

    expect(told(await changes({ namespace: "" }, reader))).toEqual([
      "ConfigMap/mine data.by: a robot",
      "ConfigMap/mine created",
    ]);
    expect(told(await changes({ people: true }, reader))).toEqual(["ConfigMap/mine created"]);
    expect((await read("configmaps/mine", { at }, reader)).data).toBeUndefined();
    for (const ask of [
      () => read("configmaps/theirs", { at }, reader),
      () => changes({ resource: "configmaps", name: "theirs" }, reader),
      () => changes({ resource: "secrets", reveal: true }, reader),
    ])
      await expect(ask()).rejects.toMatchObject({ code: 403 });
    expect(
      (
        await cluster.request("GET", CHANGES_PATH, {
          as: { token: undefined, cert: undefined, key: undefined },
        })
      ).code,
    ).toBeGreaterThan(400);
    reader.close();
  });

  test("leaves out Leases, Events and heartbeats", async () => {
    const node = await admin.create(Nodes, { metadata: { name: "n" } });
    const beat = (status, lastHeartbeatTime) =>
      admin.patch(
        Nodes,
        node.metadata,
        { status: { conditions: [{ type: "Ready", status, lastHeartbeatTime }] } },
        { subresource: "status" },
      );
    const after = (await beat("True", "2030-01-01T00:00:00Z")).metadata.resourceVersion;
    await beat("True", "2030-01-01T00:01:00Z");
    await admin.create(Leases, { metadata: { namespace, name: "l" } });
    await admin.create(Events, { metadata: { namespace, name: "e" }, involvedObject: { namespace } });
    await beat("False", "2030-01-01T00:01:00Z");
    expect(told(await changes({ namespace: "", after }))).toEqual([
      "Node/n status.conditions[Ready].status: True → False",
    ]);
    await expect(read("events", { at: after })).rejects.toThrow("events have no history");
  });

  test.each([
    [{ at: "yesterday" }, 400, "at must be a time such as"],
    [{ at: "9".repeat(16) }, 400, "is yet to come"],
    [{ at: "2001-01-01T00:00:00Z" }, 410, /history goes back only to 20\d\d-/],
    [{ at: 5, watch: true }, 400, "takes no at"],
    [{ at: 5, resourceVersion: 5 }, 400, "cannot be given with"],
  ])("refuses %j", (parameters, code, message) =>
    expect(read("configmaps", parameters)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    }),
  );
});

describe("with a cap on its bytes", () => {
  useCluster("--history-max-bytes", "64Ki");

  test("the oldest goes, and what is left is exact", async () => {
    const versions = [];
    for (let n = 0; n < 60; n++) versions.push(await put("a", { k: String(n).padEnd(2000) }));
    const { items } = await changes({ limit: 1000 });
    expect(items.length).toBeGreaterThan(20);
    expect(items.length).toBeLessThan(32);
    const oldest = versions.at(-items.length - 1);
    expect(await read("configmaps/a", { at: oldest.metadata.resourceVersion })).toEqual(oldest);
    const tooOld = versions.at(-items.length - 2).metadata.resourceVersion;
    await expect(read("configmaps/a", { at: tooOld })).rejects.toMatchObject({ code: 410 });
  });
});

describe("with a short retention", () => {
  useCluster("--history-retention", "1s");

  test("a change is forgotten, and the next commit frees it", async () => {
    const { metadata } = await put("a", { k: "1" });
    await put("a", { k: "2" });
    await until(async () => (await changes()).items.length === 0);
    await expect(read("configmaps", { at: metadata.resourceVersion })).rejects.toMatchObject({ code: 410 });
    await admin.create(Leases, { metadata: { namespace, name: "l" } });
    const redis = new Redis(cluster.redis.url.slice("unix://".length));
    expect(await redis.xlen("{test}:history:bodies").finally(() => redis.disconnect())).toBe(0);
  });
});
