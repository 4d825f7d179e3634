// What kubectl never sends: other clients' dialects, bad requests and frames, and calls straight to the agent.
import { once } from "node:events";
import https from "node:https";
import { createServer } from "node:net";
import { ClusterRoleBindings, ClusterRoles, Nodes, SERVING_CERTIFICATE_ANNOTATION } from "@reddwarf/core";
import { createKeyPair, listen } from "@reddwarf/daemon";
import { describeWith, freePort, rawRequest, until } from "@reddwarf/testing";
import { IDLE, shell, TestNode } from "../test-node";
import { channelSocket, firstStream, headerBlock, upgraded, word } from "./wire";

const [V4, V5] = ["v4.channel.k8s.io", "v5.channel.k8s.io"];
const PODS = "/api/v1/namespaces/default/pods";
const METRICS = "/apis/metrics.k8s.io/v1beta1";
const SPDY = { upgrade: "SPDY/3.1", "x-stream-protocol-version": V4 };
const WEBSOCKET = {
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": Buffer.alloc(16).toString("base64"),
  "sec-websocket-protocol": V5,
};
const execPath = (script, streams = "stdin=1&stdout=1", pod = "idle") =>
  `${PODS}/${pod}/exec?${streams}&command=sh&command=-c&command=${encodeURIComponent(script)}`;

let node, cluster, admin;
const servers = [];

beforeAll(async () => {
  node = await TestNode.start(["--runtime", "process"]);
  ({ cluster } = node);
  admin = cluster.config;
  await node.create("idle", { containers: [shell(IDLE)] }, { labels: { app: "idle" } });
  await Promise.all([
    node.until("idle", ({ status }) => status.phase === "Running"),
    node.complete("done", { containers: [shell("true")] }),
    node.create("unbound", { nodeName: undefined, containers: [shell("true")] }),
  ]);
});
afterAll(async () => {
  await node.stop();
  for (const server of servers) server.close();
});

/** Registers a node whose agent is a server of ours. */
async function standIn(name) {
  const pair = await createKeyPair({ usage: "server", commonName: name, hosts: [name], lifetimeDays: 1 });
  const server = https.createServer(pair);
  servers.push(server);
  await node.client.create(Nodes, {
    metadata: { name, annotations: { [SERVING_CERTIFICATE_ANNOTATION]: pair.cert } },
    status: {
      addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
      daemonEndpoints: { kubeletEndpoint: { Port: await listen(server, "127.0.0.1", 0) } },
    },
  });
  return server;
}

test("exec speaks v4, with the exit code in a Status", async () => {
  const session = await channelSocket(
    admin,
    execPath('read -r a; echo "<$a>"; echo oops >&2; exit 9', "stdin=1&stdout=1&stderr=1"),
    [V4],
  );
  session.send(77, "for no channel");
  session.send(0, "hello\n");
  expect(await session.closed).toBe(1000);
  expect(session.received).toMatchObject({ 1: "<hello>\n", 2: "oops\n" });
  expect(JSON.parse(session.received[3])).toMatchObject({
    status: "Failure",
    reason: "NonZeroExitCode",
    details: { causes: [{ reason: "ExitCode", message: "9" }] },
  });
});

test("ports are forwarded on channels, and one that refuses says so on its own", async () => {
  const echo = createServer((socket) => socket.once("data", (bytes) => socket.end(bytes)));
  servers.push(echo);
  const ports = [await freePort(), await listen(echo, "127.0.0.1", 0)];
  const [refusing, open] = ports.map((port) => String.fromCharCode(port % 256, port >> 8));
  const session = await channelSocket(admin, `${PODS}/idle/portforward?ports=${ports.join()}`, [V5, V4]);
  await until(() => expect(session.received[1]).toMatch(/ECONNREFUSED/));
  session.send(2, "ping");
  await session.closed;
  expect(session.received).toMatchObject({ 0: refusing, 2: `${open}ping`, 3: open });
});

test.each([
  ["absent/exec?stdout=1&command=id", SPDY, 404, /"absent" not found/],
  ["idle/exec?stdout=1&command=id&container=other", SPDY, 400, /has no container other/],
  ["idle/exec?stdout=1", SPDY, 400, /a command is needed/],
  ["idle/exec?stdout=1&command=a%00b", SPDY, 400, /NUL/],
  ["idle/exec?stdout=false&command=id", SPDY, 400, /one of stdin, stdout and stderr/],
  ["idle/exec?stdout=1&command=id", undefined, 400, /needs an upgrade/],
  ["idle/exec?stdout=1&command=id", { upgrade: "h2c" }, 400, /needs an upgrade/],
  ["idle/exec?stdout=1&command=id", { ...SPDY, "x-stream-protocol-version": "v9" }, 400, /must offer one of/],
  ["idle/exec?stdout=1&command=id", { ...WEBSOCKET, "sec-websocket-key": "?" }, 400, /Sec-WebSocket-Key/],
  ["idle/attach?stdin=1", SPDY, 400, /takes no input/],
  ["idle/portforward?ports=80,65536", WEBSOCKET, 400, /"65536" is not a port/],
  ["done/exec?stdout=1&command=id", SPDY, 400, /has finished/],
  ["unbound/portforward", SPDY, 400, /not on a node yet/],
])("%s with %j is refused", async (path, offer, code, message) => {
  const headers = offer && { connection: "Upgrade", ...offer };
  const { body } = await cluster.request("GET", `${PODS}/${path}`, { headers });
  expect(body).toMatchObject({ code, message: expect.stringMatching(message) });
});

test("a bad frame ends its own connection and no other", async () => {
  const bystander = await channelSocket(admin, execPath("cat"), [V5]);
  const stdin = headerBlock({ streamtype: "stdin" });
  const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");
  const cases = {
    "another version of SPDY": [SPDY, hex("8002 0006 00 000004 00000001")],
    "a frame over the limit": [SPDY, hex("00000001 00 ffffff")],
    "a control frame without a payload": [SPDY, hex("8003 0001 00 000000")],
    "a stream with a server's id": [SPDY, firstStream(2, stdin)],
    "another dictionary": [SPDY, firstStream(1, stdin, Buffer.from("other"))],
    "more headers than there are": [SPDY, firstStream(1, word(2 ** 32 - 1))],
    "headers that inflate past the limit": [SPDY, firstStream(1, Buffer.alloc(2 ** 24))],
    "an unmasked message": [WEBSOCKET, hex("82 01 00")],
    "a message over the limit": [WEBSOCKET, hex("82 ff 0000000010000000 00000000")],
  };
  const open = new Set(Object.keys(cases));
  for (const [name, [offer, bytes]] of Object.entries(cases)) {
    const socket = await upgraded(admin, execPath("cat"), offer);
    socket
      .on("close", () => open.delete(name))
      .resume()
      .write(bytes);
  }
  // Less than the time after which a client that opens no streams is dropped anyway.
  await until(() => expect([...open]).toEqual([]), 20_000);
  const rude = await channelSocket(admin, execPath("cat"), [V5]);
  rude.send(255, "too long");
  expect(await rude.closed).toBe(1002);

  bystander.send(0, "still here");
  bystander.send(255, "\0");
  await bystander.closed;
  expect(bystander.received).toMatchObject({ 1: "still here", 3: expect.stringContaining("Success") });
});

test("an open session is no request in flight", async () => {
  const session = await channelSocket(admin, execPath("cat"), [V5]);
  await until(async () =>
    expect((await cluster.request("GET", "/metrics")).body).toMatch(
      /^reddwarf_apiserver_requests_in_flight 0$/m,
    ),
  );
  session.socket.terminate();
});

test("a node sees none of the caller's credentials, and is hung up on when the caller leaves", async () => {
  const agent = await standIn("nosy");
  await node.create("watched", { nodeName: "nosy", containers: [shell("true")] });
  const asProtocol = `base64url.bearer.authorization.k8s.io.${Buffer.from(admin.token).toString("base64url")}`;
  const offer = { ...WEBSOCKET, "sec-websocket-protocol": `${asProtocol}, ${V5}`, cookie: "a=b" };
  const opening = upgraded(admin, execPath("id", "stdout=1", "watched"), offer);
  const [{ headers, url }, socket] = await once(agent, "upgrade");
  expect(headers).toEqual({ ...WEBSOCKET, connection: "Upgrade", host: expect.any(String) });
  expect(url).toMatch(/^\/exec\/default\/watched\/[\w-]{36}\/main\?output=1&command=sh&/);
  socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
  (await opening).destroy();
  await new Promise((resolve) => socket.resume().on("end", resolve).on("error", resolve));
  socket.destroy();
  await node.client.delete(Nodes, { name: "nosy" });
});

test("metrics leave out a node that is silent or talks nonsense, and say so", async () => {
  await standIn("silent");
  (await standIn("garbled")).on("request", (_request, response) => response.end('{"node":{}}'));
  const { body, headers } = await until(async () => {
    const answer = await cluster.request("GET", `${METRICS}/nodes`);
    expect(answer.body.items.map(({ metadata }) => metadata.name)).toEqual(["node"]);
    return answer;
  });
  expect(body.items[0].usage).toEqual({
    cpu: expect.stringMatching(/^\d+n$/),
    memory: expect.stringMatching(/^\d+Ki$/),
  });
  expect(headers.warning).toMatch(/garbled.*silent.*no answer/);
});

test.each([
  ["pods", ["idle"]],
  ["namespaces/default/pods?labelSelector=app=idle", ["idle"]],
  ["namespaces/default/pods?labelSelector=app=other", []],
  ["pods?fieldSelector=metadata.name!=idle", []],
  ["namespaces/kube-system/pods", []],
])("the metrics of %s", async (path, names) => {
  const { body } = await cluster.request("GET", `${METRICS}/${path}`);
  expect(body.items.map(({ metadata }) => metadata.name)).toEqual(names);
});

describeWith(["kubectl"], "the agent's port", () => {
  let agent;
  beforeAll(async () => {
    const { Port } = (await node.client.get(Nodes, { name: node.name })).status.daemonEndpoints
      .kubeletEndpoint;
    agent = { server: `https://127.0.0.1:${Port}`, insecureSkipVerify: true };
  });

  /** The token of an account with one right. */
  async function holderOf(name, verb, resource, resourceNames) {
    const metadata = { name };
    await cluster.kubectl(["create", "serviceaccount", name]);
    await node.client.create(ClusterRoles, {
      metadata,
      rules: [{ verbs: [verb], apiGroups: [""], resources: [resource], resourceNames }],
    });
    await node.client.create(ClusterRoleBindings, {
      metadata,
      roleRef: { apiGroup: ClusterRoles.group, kind: ClusterRoles.kind, name },
      subjects: [{ kind: "ServiceAccount", namespace: "default", name }],
    });
    return (await cluster.kubectl(["create", "token", name])).trim();
  }

  // Sessions that are let in are then refused for want of an upgrade.
  const PATHS = [
    "/containerLogs/default/idle/main",
    "/exec/default/idle/main?command=id&output=1",
    "/attach/default/idle/main?output=1",
    "/portForward/default/idle",
    "/stats/summary",
    "/metrics/resource",
  ];
  const codesFor = (token) =>
    Promise.all(PATHS.map(async (path) => (await rawRequest({ ...agent, token }, "GET", path)).code));

  test.each([
    ["get", "nodes/proxy", "node", [200, 403, 403, 403, 403, 403]],
    ["create", "nodes/proxy", "node", [403, 400, 400, 400, 403, 403]],
    ["get", "nodes/stats", "node", [403, 403, 403, 403, 200, 403]],
    ["get", "nodes/metrics", "node", [403, 403, 403, 403, 403, 200]],
    ["create", "nodes/proxy", "other", [403, 403, 403, 403, 403, 403]],
  ])("with the right to %s %s of %s", async (verb, resource, name, codes) => {
    const account = `${verb}-${resource}-${name}`.replace("/", "-");
    expect(await codesFor(await holderOf(account, verb, resource, [name]))).toEqual(codes);
  });

  test("refuses a wrong token, and a resumed session that never had a certificate", async () => {
    expect(new Set(await codesFor("wrong"))).toEqual(new Set([401]));
    const options = { agent: new https.Agent(), rejectUnauthorized: false };
    for (const isResumed of [false, true]) {
      const [answer] = await once(https.get(`${agent.server}/stats/summary`, options), "response");
      expect([answer.statusCode, answer.socket.isSessionReused()]).toEqual([401, isResumed]);
      await answer.toArray();
    }
  });

  test("gives metrics-server its samples", async () => {
    const { body } = await rawRequest({ ...agent, token: admin.token }, "GET", "/metrics/resource");
    expect(body).toMatch(/^node_cpu_usage_seconds_total [\d.]+ \d{13}$/m);
    expect(body).toMatch(
      /^container_memory_working_set_bytes{container="main",namespace="default",pod="idle"} [1-9]\d* \d{13}$/m,
    );
  });
});

test("an agent that is stopped ends its sessions and their commands", async () => {
  const session = await channelSocket(admin, execPath("echo $$; exec sleep 999"), [V5]);
  const pid = await until(() => Number(session.received[1]) || false);
  expect((await node.agent.stop()).code).toBe(0);
  await session.closed;
  await until(() => expect(() => process.kill(pid, 0)).toThrow());
});
