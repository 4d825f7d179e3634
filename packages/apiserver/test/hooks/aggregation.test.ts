import { text } from "node:stream/consumers";
import { discover, WatchSet } from "@reddwarf/client";
import { APIServices, ConfigMaps, CustomResourceDefinitions, EndpointSlices, Services } from "@reddwarf/core";
import { RawWatch, TestCluster, until } from "@reddwarf/testing";
import { WebSocketServer } from "ws";
import { destinationOf } from "../../src/webhooks/destination";
import { serveTls } from "./webhook-server";

const Fruits = {
  group: "shop.example.com",
  version: "v1",
  kind: "Fruit",
  plural: "fruits",
  namespaced: true,
};
const ROOT = "/apis/shop.example.com/v1";
const fruit = (name) => ({ kind: "Fruit", metadata: { namespace: "default", name, resourceVersion: "5" } });

let cluster, remote, watched;
let isBroken = false;

/** An aggregated server that tells what it was sent. */
async function answer(request, response) {
  const { url, method, headersDistinct: headers, socket } = request;
  const send = (value) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
  const resources = [{ name: "fruits", kind: "Fruit", namespaced: true, verbs: ["get", "list", "watch"] }];
  if (url.includes("watch=")) watched = socket;
  if (isBroken) response.writeHead(500).end("broken");
  else if (url.split("/").length === 4) send({ kind: "APIResourceList", resources });
  else if (url.endsWith("/away")) response.writeHead(302, { location: "https://127.0.0.1:1/" }).end();
  else if (url.includes("watch="))
    response.write(`${JSON.stringify({ type: "ADDED", object: fruit("pear") })}\n`);
  else if (/fruits(\?|$)/.test(url)) send({ metadata: { resourceVersion: "4" }, items: [fruit("apple")] });
  else
    send({ url, method, headers, body: await text(request), peer: socket.getPeerCertificate().subject.CN });
}

const register = (group, version, name = "shop") =>
  cluster.client.create(APIServices, {
    metadata: { name: `${version}.${group}` },
    spec: {
      group,
      version,
      groupPriorityMinimum: 100,
      versionPriority: 10,
      caBundle: remote.caBundle,
      service: { namespace: "default", name, port: remote.port },
    },
  });
const reasonOf = async (name) =>
  (await cluster.client.get(APIServices, { name })).status.conditions?.[0].reason;
const becomes = (name, reason) => until(async () => (await reasonOf(name)) === reason);

beforeAll(async () => {
  cluster = await TestCluster.start();
  const { data } = await cluster.client.get(ConfigMaps, {
    namespace: "kube-system",
    name: "extension-apiserver-authentication",
  });
  remote = await serveTls(["shop.default.svc"], answer, {
    ca: data["requestheader-client-ca-file"],
    requestCert: true,
  });
  new WebSocketServer({ server: remote.server }).on("connection", (socket, { headers }) =>
    socket.send(JSON.stringify({ type: "ADDED", object: fruit(`of-${headers["x-remote-user"]}`) })),
  );
  await register(Fruits.group, "v1");
  await becomes("v1.shop.example.com", "ServiceNotFound");
  await cluster.client.create(Services, {
    metadata: { namespace: "default", name: "shop" },
    spec: { type: "ExternalName", externalName: "localhost" },
  });
  await becomes("v1.shop.example.com", "Passed");
});

afterAll(async () => {
  await cluster.stop();
  remote.stop();
});

test("a request goes on in the caller's name, with no credential or claim of the caller's", async () => {
  const headers = {
    "x-remote-user": "root",
    "x-remote-group": "gods",
    "x-remote-extra-a": "b",
    x_remote_uid: "0",
    "x-other": "kept",
  };
  const { body } = await cluster.request("PUT", `${ROOT}/namespaces/default/fruits/a?b=c`, {
    body: { a: 1 },
    headers,
  });
  expect(body).toMatchObject({
    url: `${ROOT}/namespaces/default/fruits/a?b=c`,
    method: "PUT",
    body: '{"a":1}',
    peer: "front-proxy-client",
  });
  expect(body.headers).toMatchObject({
    "x-remote-user": ["admin"],
    "x-remote-group": ["system:masters", "system:authenticated"],
    "x-other": ["kept"],
  });
  expect(JSON.stringify(body.headers)).not.toMatch(/authorization|root|gods|extra|x_remote/);
});

test("an impersonated user needs the right, and is the one who is passed on", async () => {
  const path = `${ROOT}/namespaces/default/fruits/a`;
  const headers = { "impersonate-user": "ann" };
  expect((await cluster.request("GET", path, { headers })).code).toBe(403);
  const more = { "impersonate-group": "system:masters", "impersonate-extra-a%2fb": "c" };
  const { body } = await cluster.request("GET", path, { headers: { ...headers, ...more } });
  expect(body.headers).toMatchObject({ "x-remote-user": ["ann"], "x-remote-extra-a%2fb": ["c"] });
  expect(JSON.stringify(body.headers)).not.toContain("impersonate");
});

test("a redirect is not passed back, nor a path with dots on", async () => {
  expect((await cluster.request("GET", `${ROOT}/fruits/away`)).code).toBe(502);
  expect((await cluster.request("GET", `${ROOT}/fruits/a/b%2f..%2fc`)).code).toBe(400);
});

test("a watch streams, and the WatchSet follows the kind on a socket of its own", async () => {
  const stopping = new AbortController();
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const { cache } = new WatchSet({ client: cluster.client, logger, signal: stopping.signal }).watch(Fruits);
  await until(() => cache.get("default/apple") && cache.get("default/of-admin"));
  stopping.abort();

  const watch = await RawWatch.open(cluster.config, "lines", `${ROOT}/fruits`);
  await until(() => watch.events.length === 1);
  watch.close();
  await until(() => watched.destroyed);
});

test("discovery has it, and marks one that is down as stale", async () => {
  await register("down.example.com", "v1", "missing");
  await becomes("v1.down.example.com", "ServiceNotFound");
  const { resources, staleGroups } = await discover(cluster.client);
  expect(resources).toContainEqual({ ...Fruits, verbs: ["get", "list", "watch"] });
  expect(staleGroups).toEqual(["down.example.com"]);
  expect((await cluster.request("GET", "/apis/shop.example.com")).body.preferredVersion.version).toBe("v1");
  expect((await cluster.request("GET", "/apis/down.example.com/v1")).code).toBe(503);
  await cluster.client.delete(APIServices, { name: "v1.down.example.com" });
  expect((await discover(cluster.client)).staleGroups).toEqual([]);
});

test("one for metrics.k8s.io takes over from ours while it lasts, and recovers by itself", async () => {
  const served = async () =>
    (await cluster.request("GET", "/apis/metrics.k8s.io/v1beta1")).body.resources.map(({ name }) => name);
  isBroken = true;
  await register("metrics.k8s.io", "v1beta1");
  await becomes("v1beta1.metrics.k8s.io", "FailedDiscoveryCheck");
  isBroken = false;
  await becomes("v1beta1.metrics.k8s.io", "Passed");
  expect(await served()).toEqual(["fruits"]);
  await cluster.client.delete(APIServices, { name: "v1beta1.metrics.k8s.io" });
  expect(await served()).toEqual(["nodes", "pods"]);
});

test("what is served here has a local entry, for as long as it is", async () => {
  const names = async () =>
    (await cluster.client.list(APIServices)).items.map(({ metadata }) => metadata.name);
  expect(await reasonOf("v1.")).toBe("Local");
  const versions = [
    { name: "v2", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } },
  ];
  const spec = { group: "example.com", scope: "Cluster", names: { kind: "Nut", plural: "nuts" }, versions };
  await cluster.client.create(CustomResourceDefinitions, { metadata: { name: "nuts.example.com" }, spec });
  await until(async () => (await names()).includes("v2.example.com"));
  await cluster.client.delete(CustomResourceDefinitions, { name: "nuts.example.com" });
  await until(async () => !(await names()).includes("v2.example.com"));
});

test("a Service leads to a ready endpoint, at the port that its slice names", () => {
  const metadata = { namespace: "a", name: "b", labels: { "kubernetes.io/service-name": "b" } };
  const endpoints = [{ addresses: ["10.0.0.1"], conditions: { ready: false } }, { addresses: ["10.0.0.2"] }];
  const slice = { metadata, addressType: "IPv4", ports: [{ name: "tls", port: 9443 }], endpoints };
  const store = {
    get: () => ({ shared: { metadata, spec: { ports: [{ name: "tls", port: 443, protocol: "TCP" }] } } }),
    select: (name) =>
      name.startsWith(EndpointSlices.plural) ? [{ labels: metadata.labels, shared: slice }] : [],
  };
  const reach = (port?) => destinationOf(store, { service: { namespace: "a", name: "b", port } });
  expect(reach()).toMatchObject({ hostname: "10.0.0.2", port: 9443, servername: "b.a.svc" });
  expect(() => reach(80)).toThrow("has no TCP port 80");
  endpoints.pop();
  expect(reach).toThrow("no endpoints available");
});
