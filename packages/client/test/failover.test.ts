import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigMaps, Leases, Namespaces } from "@reddwarf/core";
import { freePort, TestCluster, until } from "@reddwarf/testing";
import { aborted, connect, LiveConfig, loadKubeconfig, printKubeconfig, whileLeader } from "../src";
import { cableTo } from "./cable";

const logger = { debug() {}, info() {}, warn() {}, error() {} };
let cluster, stopping;

beforeAll(async () => (cluster = await TestCluster.start()));
afterAll(() => cluster.stop());
beforeEach(() => (stopping = new AbortController()));
afterEach(() => stopping.abort());

const connectTo = (config) =>
  connect(config, { source: { component: "test" }, logger, signal: stopping.signal });
const preferring = (server) => ({ ...cluster.config, server, otherServers: [cluster.config.server] });
const aMap = (name) => ({ metadata: { namespace: "default", name } });

/** A client that uses a second server, with a watch open and a connection at hand. */
async function onSecondServer(redisUrl = cluster.redis.url) {
  const port = await freePort();
  const server = await cluster.startApiserver(port, ["--redis-url", redisUrl]);
  stopping.signal.addEventListener("abort", () => void server.stop("SIGKILL"));
  const { client, watchSet } = connectTo(preferring(`https://127.0.0.1:${port}`));
  const watch = watchSet.watch(ConfigMaps, { namespace: "default" });
  await watch.synced;
  await client.list(Namespaces);
  expect(client.transport.server).toContain(String(port));
  return { server, client, sees: (name) => until(() => watch.cache.get(`default/${name}`) !== undefined) };
}

test("a write that could not reach a dead server goes to another", async () => {
  const { client } = connectTo(preferring(`https://127.0.0.1:${await freePort()}`));
  await client.create(ConfigMaps, aMap("dead"));
  expect(client.transport.server).toBe(cluster.config.server);
});

test("a hung server is left: reads and watches go on, and a write that it may have is not repeated", async () => {
  const { server, client, sees } = await onSecondServer();
  server.child.kill("SIGSTOP");
  const write = client.create(ConfigMaps, aMap("unknown")).catch(String);
  await cluster.client.create(ConfigMaps, aMap("hung"));
  expect(await client.find(ConfigMaps, aMap("hung").metadata)).toBeDefined();
  expect(await write).toMatch(/stopped answering/);
  await sees("hung");
  expect(await client.find(ConfigMaps, aMap("unknown").metadata)).toBeUndefined();
});

test("an idle watch leaves a server that has lost its store, and a write that got its 503 is sent on", async () => {
  const redis = new URL(cluster.redis.url);
  const cable = await cableTo(redis.protocol === "unix:" ? redis.pathname : Number(redis.port));
  stopping.signal.addEventListener("abort", cable.close);
  const { client, sees } = await onSecondServer(cable.url.replace("https", "redis"));
  const writer = connectTo(preferring(client.transport.server)).client;
  cable.pull();
  await cluster.client.create(ConfigMaps, aMap("storeless"));
  await sees("storeless");
  await writer.create(ConfigMaps, aMap("turned-away"));
  expect(writer.transport.server).toBe(cluster.config.server);
});

test("a leader keeps its lease when its server hangs", async () => {
  const { server, client } = await onSecondServer();
  const lease = aMap("leader").metadata;
  const renewed = async () => (await cluster.client.get(Leases, lease)).spec.renewTime;
  const terms = [];
  const lead = (signal) => (terms.push(signal), aborted(signal));
  const leading = whileLeader(
    preferring(client.transport.server),
    { lease, logger, signal: stopping.signal },
    lead,
  );
  await until(() => terms.length > 0);
  const first = await renewed();
  server.child.kill("SIGSTOP");
  await until(async () => (await renewed()) !== first);
  expect(terms.map((term) => term.aborted)).toEqual([false]);
  stopping.abort();
  await leading;
});

test("with every server dead, a request fails with the cause", async () => {
  const [server, other] = [await freePort(), await freePort()].map((port) => `https://127.0.0.1:${port}`);
  const { client } = connectTo({ ...cluster.config, server, otherServers: [other] });
  await expect(client.list(Namespaces)).rejects.toThrow(/ECONNREFUSED/);
});

test("a running client takes up a new server and a new certificate", async () => {
  const as = (name) => loadKubeconfig(join(cluster.directory, `${name}.kubeconfig`));
  const live = new LiveConfig({ ...(await as("scheduler")), server: "https://127.0.0.1:1" });
  const { client } = connectTo(live.current);
  live.update({ otherServers: [cluster.config.server] });
  await expect(client.list(ConfigMaps)).rejects.toThrow(/system:reddwarf-scheduler/);
  const { cert, key } = await as("controller");
  live.update({ cert, key });
  expect((await client.list(ConfigMaps)).kind).toBe("ConfigMapList");
});

test("kubectl reads and keeps a kubeconfig's further servers", async () => {
  const otherServers = ["https://127.0.0.1:1", "https://[::1]:2"];
  writeFileSync(cluster.kubeconfig, printKubeconfig("admin", { ...cluster.config, otherServers }));
  await cluster.kubectl(["config", "set-context", "--current", "--namespace", "default"]);
  expect(await cluster.kubectl(["get", "namespace", "default"])).toContain("Active");
  const config = await loadKubeconfig(cluster.kubeconfig);
  expect(config).toMatchObject({ otherServers, namespace: "default" });
});
