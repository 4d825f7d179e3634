import { ConfigMaps, Pods } from "@reddwarf/core";
import { freePort, openRequest, RawWatch, TestCluster, until, WATCH_FORMS } from "@reddwarf/testing";

let cluster, namespace, path;
beforeAll(async () => (cluster = await TestCluster.start({ flags: ["--watch-log-bytes", "1Mi"] })));
afterAll(() => cluster.stop());
beforeEach(async () => {
  namespace = await cluster.createNamespace();
  path = `/api/v1/namespaces/${namespace}/configmaps`;
});

const create = (name, data = {}) =>
  cluster.client.create(ConfigMaps, { metadata: { namespace, name }, data });
const createLarge = (name) => create(name, { padding: "x".repeat(400_000) });
const revisionOf = ({ metadata }) => metadata.resourceVersion;
const metric = async (name) =>
  Number(new RegExp(`^${name} (\\d+)`, "m").exec((await cluster.request("GET", "/metrics")).body)[1]);

describe.each(WATCH_FORMS)("a watch as %s", (form) => {
  const opened = [];
  const open = async (target, from = undefined, config = cluster.config) => {
    opened.push(await RawWatch.open(config, form, target, from));
    return opened.at(-1);
  };
  afterEach(() => opened.splice(0).forEach((watch) => watch.close()));

  test("begins with what exists, and goes on with every change", async () => {
    await create("a");
    const watch = await open(`${path}?fieldSelector=metadata.name=a`);
    await create("other");
    await cluster.client.patch(ConfigMaps, { namespace, name: "a" }, { data: { text: "two\nlines" } });
    await cluster.client.delete(ConfigMaps, { namespace, name: "a" });
    expect(await watch.summary(3)).toEqual(["ADDED a", "MODIFIED a", "DELETED a"]);
    const [, modified, deleted] = watch.events.map(({ object }) => object);
    expect(deleted.data).toEqual({ text: "two\nlines" });
    expect(Number(revisionOf(deleted))).toBeGreaterThan(Number(revisionOf(modified)));
  });

  test("resumes after a revision", async () => {
    const first = await create("a");
    await create("b");
    const watch = await open(path, revisionOf(first));
    await create("c");
    expect(await watch.summary(2)).toEqual(["ADDED b", "ADDED c"]);
  });

  test("from a revision that is no longer kept gets one error, and ends", async () => {
    const first = await create("a");
    for (const name of ["b", "c", "d", "e"]) await createLarge(name);
    const watch = await open(path, revisionOf(first));
    await until(() => watch.hasEnded);
    expect(watch.events).toMatchObject([
      { type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } },
    ]);
  });

  test("ends at its time-out with a bookmark", async () => {
    const last = await create("a");
    const watch = await open(`${path}?allowWatchBookmarks=true&timeoutSeconds=1`);
    await until(() => watch.hasEnded);
    expect(await watch.summary(2)).toEqual(["ADDED a", "BOOKMARK"]);
    expect(revisionOf(watch.events[1].object)).toBe(revisionOf(last));
  });

  test("marks the end of a streamed list", async () => {
    await create("a");
    const watch = await open(
      `${path}?sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true`,
    );
    await create("b");
    expect(await watch.summary(3)).toEqual(["ADDED a", "BOOKMARK", "ADDED b"]);
    expect(watch.events[1].object.metadata.annotations).toEqual({ "k8s.io/initial-events-end": "true" });
  });

  test("works on every list route", async () => {
    const accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
    const routes = [];
    for (const root of ["/api", "/apis"]) {
      for (const group of (await cluster.request("GET", root, { headers: { accept } })).body.items) {
        for (const { version, resources } of group.versions) {
          const base = [root, group.metadata.name, version].filter(Boolean).join("/");
          routes.push(
            ...resources
              .filter(({ verbs }) => verbs.includes("watch"))
              .map(({ resource }) => `${base}/${resource}`),
          );
        }
      }
    }
    expect(routes).toEqual(expect.arrayContaining(["/api/v1/pods", "/apis/apps/v1/deployments"]));
    for (const route of routes) {
      const query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
      const watch = await open(`${route}?fieldSelector=metadata.name=none&${query}`);
      expect([route, await watch.summary(1)]).toEqual([route, ["BOOKMARK"]]);
    }
  });

  test("is refused to a wrong token", async () => {
    await expect(open(path, undefined, { ...cluster.config, token: "wrong" })).rejects.toThrow("401");
  });

  test("is forgotten when its client leaves", async () => {
    await until(async () => (await metric("reddwarf_apiserver_watchers")) === 0);
    const watch = await open(path);
    expect(await metric("reddwarf_apiserver_watchers")).toBe(1);
    watch.close();
    await until(async () => (await metric("reddwarf_apiserver_watchers")) === 0);
  });
});

test("a bind through one server moves the pod between watches on another", async () => {
  const port = await freePort();
  await cluster.startApiserver(port);
  const elsewhere = { ...cluster.config, server: `https://127.0.0.1:${port}` };
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const [all, unbound, onNode] = await Promise.all(
    ["", "spec.nodeName=", "spec.nodeName=a"].map((selector) =>
      RawWatch.open(elsewhere, "websocket", `${pods}?fieldSelector=${selector}`),
    ),
  );
  const spec = { containers: [{ name: "main", image: "reddwarf.io/host" }] };
  await cluster.client.create(Pods, { metadata: { namespace, name: "p" }, spec });
  const bind = () =>
    cluster.request("POST", `${pods}/p/binding`, {
      body: { metadata: { name: "p" }, target: { name: "a" } },
    });
  expect([(await bind()).code, (await bind()).code]).toEqual([201, 409]);

  expect(await all.summary(2)).toEqual(["ADDED p", "MODIFIED p"]);
  expect(await unbound.summary(2)).toEqual(["ADDED p", "DELETED p"]);
  expect(await onNode.summary(1)).toEqual(["ADDED p"]);
  for (const watch of [all, unbound, onNode]) watch.close();
});

test("a client that stops reading is cut off, and holds up no other", async () => {
  const stalled = await openRequest(cluster.config, "GET", `${path}?watch=true`);
  stalled.on("error", () => undefined);
  const reading = await RawWatch.open(cluster.config, "lines", path);
  let count = 0;
  while ((await metric("reddwarf_apiserver_watchers")) > 1 && count < 200) await createLarge(`a${count++}`);
  expect(count).toBeLessThan(200);
  expect(await reading.summary(count)).toEqual(
    Array.from({ length: count }, (_, index) => `ADDED a${index}`),
  );
  stalled.destroy();
  reading.close();
});
