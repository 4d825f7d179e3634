import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import tls from "node:tls";
import { Client, loadKubeconfig } from "@reddwarf/client";
import { ClusterRoleBindings, ConfigMaps, SHARED_SOCKET_PATH } from "@reddwarf/core";
import { openRequest, scratchDirectory, TestCluster, until } from "@reddwarf/testing";

const MAPS = "/api/v1/namespaces/default/configmaps";
const directory = scratchDirectory();
const opened = [];
let cluster, hasty;

const as = (name) => ({ cert: undefined, key: undefined, token: `token-of-${name}` });
const headOf = (name, line, more = "") =>
  `${line} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer ${as(name).token}\r\n${more}\r\n`;

beforeAll(async () => {
  const tokens = join(directory, "tokens");
  writeFileSync(tokens, ["ann", "bob", "cy"].map((name) => `${as(name).token},${name},1,staff\n`).join(""));
  const limits = "--max-requests-inflight 4 --max-watches-per-user 3 --max-connections 32".split(" ");
  [cluster, hasty] = await Promise.all([
    TestCluster.start({ flags: ["--token-auth-file", tokens, ...limits] }),
    TestCluster.start({ flags: ["--token-auth-file", tokens, "--slow-client-timeout", "1s"] }),
  ]);
  for (const { client } of [cluster, hasty])
    await client.create(ClusterRoleBindings, {
      metadata: { name: "staff" },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "Group", name: "staff" }],
    });
});
afterEach(() => opened.splice(0).forEach((stream) => stream.destroy()));
afterAll(async () => {
  await Promise.all([cluster.stop(), hasty.stop()]);
  rmSync(directory, { recursive: true });
});

async function metric(name, of = cluster) {
  const { body } = await of.request("GET", "/metrics");
  return Number(new RegExp(`^reddwarf_apiserver_${name} (\\d+)`, "m").exec(body)?.[1]);
}

async function connect({ port, config }, { isSecure = true } = {}) {
  const { ca } = config;
  const address = { host: "127.0.0.1", port };
  const socket = isSecure ? tls.connect({ ...address, ca }) : net.connect(address);
  opened.push(socket.on("error", () => undefined));
  await once(socket, isSecure ? "secureConnect" : "connect");
  return socket;
}

test("a client that is slow with its handshake, its headers or its body is closed", async () => {
  const sockets = await Promise.all([{ isSecure: false }, {}, {}, {}].map((how) => connect(hasty, how)));
  const [, , slowHeaders, slowBody] = sockets;
  slowHeaders.write("GET /healthz HTTP/1.1\r\nx: ");
  slowBody.write(headOf("ann", `POST ${MAPS}`, "content-length: 100000\r\n"));
  const drip = setInterval(() => [slowHeaders, slowBody].forEach((socket) => socket.write("a")), 100);
  await until(() => sockets.every((socket) => socket.resume().destroyed), 20_000).finally(() =>
    clearInterval(drip),
  );
  await until(
    async () =>
      (await metric('responses_total{verb="create",resource="configmaps",code="400"}', hasty)) === 1,
  );
  expect(await metric("requests_in_flight", hasty)).toBe(0);
});

test("a reader that stalls is closed, and a quiet watch is not", async () => {
  const data = { a: "x".repeat(1_000_000) };
  for (let count = 0; count < 16; count++)
    await hasty.client.create(ConfigMaps, { metadata: { namespace: "default", generateName: "a" }, data });
  const watch = await openRequest(hasty.config, "GET", "/api/v1/pods?watch");
  opened.push(watch);
  (await connect(hasty)).write(headOf("ann", `GET ${MAPS}`));
  await until(
    async () => (await metric('responses_total{verb="list",resource="configmaps",code="200"}', hasty)) === 1,
  );
  expect(await metric("streams", hasty)).toBe(1);
});

test("unfinished requests take half the places from other users, and none from the daemons", async () => {
  const hold = async (name) =>
    (await connect(cluster)).write(headOf(name, `POST ${MAPS}`, "content-length: 9\r\n"));
  const codeFor = async (as, headers) => (await cluster.request("GET", "/api/v1/pods", { as, headers })).code;
  await Promise.all(["ann", "ann"].map(hold));
  await until(async () => (await metric("requests_in_flight")) === 2);
  expect(await codeFor(as("ann"))).toBe(429);
  expect(await codeFor(as("ann"), { "impersonate-user": "bob", "impersonate-group": "staff" })).toBe(429);
  expect(await codeFor(as("bob"))).toBe(200);

  await Promise.all(["bob", "bob"].map(hold));
  await until(async () => (await metric("requests_in_flight")) === 4);
  expect(await codeFor(as("cy"))).toBe(429);
  expect(await codeFor(await loadKubeconfig(join(cluster.directory, "scheduler.kubeconfig")))).toBe(200);

  opened.splice(0).forEach((socket) => socket.destroy());
  await until(async () => (await codeFor(as("ann"))) === 200);
});

test("a user's watches are limited together, however they travel, and given back however they end", async () => {
  const watch = async (name) => {
    const response = await openRequest({ ...cluster.config, ...as(name) }, "GET", `${MAPS}?watch`);
    opened.push(response);
    return response.statusCode;
  };
  const client = new Client({ ...cluster.config, ...as("ann") });
  const shared = client.transport.openSocket(SHARED_SOCKET_PATH);
  await once(shared, "open");
  for (const id of [1, 2]) shared.send(JSON.stringify({ op: "open", id, path: MAPS, bytes: 1000 }));
  await until(async () => (await metric("watchers")) === 2 && (await metric("requests_in_flight")) === 0);
  expect([await watch("ann"), await watch("ann"), await watch("bob")]).toEqual([200, 429, 200]);

  const wrongHandshake = await connect(cluster);
  wrongHandshake.write(headOf("bob", `GET ${MAPS}`, "connection: upgrade\r\nupgrade: websocket\r\n"));
  await once(wrongHandshake.resume(), "close");
  shared.terminate();
  client.close();
  opened.splice(0).forEach((stream) => stream.destroy());
  await until(async () => (await metric("streams")) === 0);
});

test.each(["a stranger", "a user"])("a flood of connections by %s costs nobody else theirs", async (who) => {
  const watch = await openRequest({ ...cluster.config, ...as("bob") }, "GET", `${MAPS}?watch`);
  opened.push(watch);
  const flood = [];
  while (flood.length < 48) {
    const socket = await connect(cluster, { isSecure: who === "a user" });
    flood.push(socket.resume());
    if (who === "a stranger") continue;
    socket.write(headOf("ann", "GET /version"));
    await once(socket, "data");
  }
  await until(() => flood.filter(({ destroyed }) => !destroyed).length < 32);
  expect((await cluster.request("GET", MAPS, { as: as("cy") })).code).toBe(200);
  expect([await metric("watchers"), watch.destroyed]).toEqual([1, false]);
});

test("no client can make up labels", async () => {
  for (const path of ["/api/v1/madeup", "/apis/madeup.io/v1/things", `${MAPS}/a/madeup`, "/madeup"])
    await cluster.request("GET", path);
  await cluster.request("GET", "/api/v1/secrets", { as: as("nobody") });
  expect((await cluster.request("GET", "/metrics")).body).not.toContain("madeup");
  expect(await metric('responses_total{verb="list",resource="other",code="404"}')).toBe(2);
  expect(await metric('responses_total{verb="list",resource="secrets",code="401"}')).toBe(1);
});
