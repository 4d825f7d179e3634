import { ConfigMaps, Namespaces, Pods } from "@reddwarf/core";
import { TestCluster } from "@reddwarf/testing";

let cluster, client, namespace, base;
beforeAll(async () => ({ client } = cluster = await TestCluster.start()));
afterAll(() => cluster.stop());
beforeEach(async () => {
  namespace = await cluster.createNamespace();
  base = `/api/v1/namespaces/${namespace}`;
});

const container = { name: "main", image: "reddwarf.io/host" };
const configMap = (name, metadata = {}) =>
  client.create(ConfigMaps, { metadata: { namespace, name, ...metadata } });
const pod = (name, spec = {}) =>
  client.create(Pods, { metadata: { namespace, name }, spec: { containers: [container], ...spec } });
const names = ({ items }) => items.map(({ metadata }) => metadata.name);
const get = async (path) => (await cluster.request("GET", base + path)).body;

test("the system's namespaces exist from the start", async () => {
  const expected = ["default", "kube-node-lease", "kube-public", "kube-system"];
  expect(names(await client.list(Namespaces))).toEqual(expect.arrayContaining(expected));
});

test("a name can be created once", async () => {
  await configMap("a");
  await expect(configMap("a")).rejects.toMatchObject({ code: 409, reason: "AlreadyExists" });
});

test("of concurrent updates from one version, one wins", async () => {
  const read = await configMap("a");
  const results = await Promise.allSettled(
    ["1", "2", "3"].map((by) => client.update(ConfigMaps, { ...read, data: { by } })),
  );
  expect(results.map(({ reason }) => reason?.reason ?? "stored").sort()).toEqual([
    "Conflict",
    "Conflict",
    "stored",
  ]);
});

test("concurrent patches all apply", async () => {
  const { metadata } = await configMap("a");
  await Promise.all(
    Array.from({ length: 30 }, (_, index) => client.patch(ConfigMaps, metadata, { data: { [index]: "" } })),
  );
  expect(Object.keys((await client.get(ConfigMaps, metadata)).data)).toHaveLength(30);
});

test("an update that changes nothing makes no new version", async () => {
  const read = await configMap("a");
  expect(await client.update(ConfigMaps, read)).toEqual(read);
});

test("a dry run stores nothing", async () => {
  const { code } = await cluster.request("POST", `${base}/configmaps?dryRun=All`, {
    body: { metadata: { name: "a" } },
  });
  expect([code, await client.find(ConfigMaps, { namespace, name: "a" })]).toEqual([201, undefined]);
});

test("spec and status are each written through their own route", async () => {
  const created = await pod("p");
  const changed = (from, image, phase) => ({
    ...from,
    spec: { ...from.spec, containers: [{ ...from.spec.containers[0], image }] },
    status: { ...from.status, phase },
  });
  const afterSpec = await client.update(Pods, changed(created, "second", "Running"));
  expect(afterSpec).toMatchObject({
    spec: { containers: [{ image: "second" }] },
    status: { phase: "Pending" },
  });
  const afterStatus = await client.updateStatus(Pods, changed(afterSpec, "third", "Running"));
  expect(afterStatus).toMatchObject({
    spec: { containers: [{ image: "second" }] },
    status: { phase: "Running" },
  });
});

test("a pod on a node stays for its grace period, which a second delete can only shorten", async () => {
  const { metadata } = await pod("p", { nodeName: "a" });
  const graceAfter = async (gracePeriodSeconds) => {
    await client.delete(Pods, metadata, { gracePeriodSeconds });
    return (await client.find(Pods, metadata))?.metadata.deletionGracePeriodSeconds ?? "gone";
  };
  expect([
    await graceAfter(undefined),
    await graceAfter(60),
    await graceAfter(5),
    await graceAfter(0),
  ]).toEqual([30, 30, 5, "gone"]);
});

test("a pod on no node goes at once", async () => {
  const { metadata } = await pod("p");
  await client.delete(Pods, metadata);
  expect(await client.find(Pods, metadata)).toBeUndefined();
});

test("a deleted object stays until its last finalizer is taken off", async () => {
  const { metadata } = await configMap("a", { finalizers: ["example.com/hold"] });
  await client.delete(ConfigMaps, metadata);
  expect((await client.get(ConfigMaps, metadata)).metadata.deletionTimestamp).toBeDefined();
  await client.patch(ConfigMaps, metadata, { metadata: { finalizers: null } });
  expect(await client.find(ConfigMaps, metadata)).toBeUndefined();
});

test("a delete with another object's uid deletes nothing", async () => {
  const { metadata } = await configMap("a");
  await expect(client.delete(ConfigMaps, { ...metadata, uid: "other" })).rejects.toMatchObject({ code: 409 });
  expect(await client.find(ConfigMaps, metadata)).toBeDefined();
});

test.each([
  ["labelSelector=env=a", ["a"]],
  ["labelSelector=env!=a", ["b", "none"]],
  ["labelSelector=env+notin+(a)", ["b", "none"]],
  ["labelSelector=!env", ["none"]],
  ["labelSelector=env&fieldSelector=metadata.name!=a", ["b"]],
])("%s lists and deletes %j", async (query, selected) => {
  await Promise.all([
    configMap("a", { labels: { env: "a" } }),
    configMap("b", { labels: { env: "b" } }),
    configMap("none"),
  ]);
  expect(names(await get(`/configmaps?${query}`))).toEqual(selected);
  await cluster.request("DELETE", `${base}/configmaps?${query}`);
  expect(names(await get("/configmaps"))).toEqual(
    ["a", "b", "none"].filter((name) => !selected.includes(name)),
  );
});

test("the pages of a list show one moment", async () => {
  await Promise.all(["a", "b", "c", "e"].map((name) => configMap(name)));
  const first = await get("/configmaps?limit=2");
  await Promise.all([configMap("d"), client.delete(ConfigMaps, { namespace, name: "c" })]);
  const second = await get(`/configmaps?limit=2&continue=${first.metadata.continue}`);
  expect([names(first), first.metadata.remainingItemCount, names(second)]).toEqual([
    ["a", "b"],
    2,
    ["c", "e"],
  ]);
  expect(second.metadata).toEqual({ resourceVersion: first.metadata.resourceVersion });
});

describe("bad input", () => {
  const named = (more) => ({ metadata: { name: "bad" }, ...more });
  const withMemory = (memory) =>
    named({ spec: { containers: [{ ...container, resources: { limits: { memory } } }] } });
  const nested = (depth) => `{"metadata":{"name":"bad"},"x":${"[".repeat(depth)}${"]".repeat(depth)}}`;
  const yaml = { "content-type": "application/yaml" };

  test.each([
    ["malformed JSON", "/configmaps", { body: '{"metadata":' }, 400, /JSON/],
    ["malformed YAML", "/configmaps", { body: "metadata: [", headers: yaml }, 400, /YAML/],
    ["no body", "/configmaps", {}, 400, /no body/],
    ["a list for a body", "/configmaps", { body: [] }, 400, /object/],
    ["another kind", "/configmaps", { body: named({ kind: "Secret" }) }, 400, /kind/],
    [
      "an unknown media type",
      "/configmaps",
      { body: "a", headers: { "content-type": "text/csv" } },
      415,
      /application\/json/,
    ],
    ["a wrong type", "/configmaps", { body: named({ data: { a: 1 } }) }, 400, /data/],
    ["a wrong name", "/configmaps", { body: { metadata: { name: "Not/AName" } } }, 422, /metadata\.name/],
    ["no name", "/configmaps", { body: { metadata: {} } }, 422, /metadata\.name/],
    [
      "another namespace",
      "/configmaps",
      { body: { metadata: { name: "bad", namespace: "b" } } },
      400,
      /metadata\.namespace/,
    ],
    [
      "a missing namespace",
      "-missing/configmaps",
      { body: named() },
      404,
      /namespaces ".*-missing" not found/,
    ],
    [
      "a wrong quantity",
      "/pods",
      { body: withMemory("1GB") },
      400,
      /spec\.containers\[0\]\.resources\.limits.*1GB/,
    ],
    [
      "a negative quantity",
      "/pods",
      { body: withMemory("-1") },
      422,
      /spec\.containers\[0\]\.resources.*memory/,
    ],
    [
      "a body over 3 MiB",
      "/configmaps",
      { body: named({ data: { a: "x".repeat(3 * 2 ** 20) } }) },
      413,
      /limit/,
    ],
    ["JSON nested over 200 deep", "/configmaps", { body: nested(201) }, 400, /200/],
    ["JSON nested a million deep", "/configmaps", { body: nested(1e6) }, 400, /200/],
    [
      "YAML nested over 200 deep",
      "/configmaps",
      { body: `#\n${nested(100_000)}`, headers: yaml },
      400,
      /200/,
    ],
  ])("%s is refused, and nothing is stored", async (_name, path, request, code, message) => {
    const revision = async () => (await get("/configmaps")).metadata.resourceVersion;
    const before = await revision();
    const answer = await cluster.request("POST", base + path, request);
    expect(answer).toMatchObject({
      code,
      body: { kind: "Status", code, message: expect.stringMatching(message) },
    });
    expect(await revision()).toBe(before);
  });

  test.each([
    ["/configmaps?labelSelector=a+in+(", 400],
    ["/configmaps?fieldSelector=data.a=b", 400],
    ["/configmaps?limit=many", 400],
    ["/configmaps?continue=nonsense", 400],
    ["/configmaps?watch=true&resourceVersion=soon", 400],
    ["/configmaps/%zz", 400],
    ["/configmaps/a%2Fb", 400],
    ["/configmaps/missing", 404],
    ["/constructor", 404],
  ])("GET %s is answered with %i", async (path, code) => {
    expect(await get(path)).toMatchObject({ kind: "Status", code });
  });

  test("__proto__ is an ordinary key", async () => {
    await cluster.request("POST", `${base}/configmaps`, {
      body: '{"metadata":{"name":"a"},"data":{"__proto__":"b"}}',
    });
    expect(Object.entries((await get("/configmaps/a")).data)).toEqual([["__proto__", "b"]]);
  });
});
