import { once } from "node:events";
import { Client } from "@reddwarf/client";
import { ConfigMaps, RoleBindings, Roles, ServiceAccounts, SHARED_SOCKET_PATH } from "@reddwarf/core";
import { TestCluster, until } from "@reddwarf/testing";

let cluster, namespace, maps;
const sockets = [];

beforeAll(async () => (cluster = await TestCluster.start()));
afterAll(() => cluster.stop());
beforeEach(async () => {
  namespace = await cluster.createNamespace();
  maps = `/api/v1/namespaces/${namespace}/configmaps`;
});
afterEach(() => sockets.splice(0).forEach((socket) => socket.terminate()));

const createMap = (name) => cluster.client.create(ConfigMaps, { metadata: { namespace, name } });
const watchers = async () =>
  Number(/^reddwarf_apiserver_watchers (\d+)/m.exec((await cluster.request("GET", "/metrics")).body)[1]);

/** `got` has, for each id, the names of its events, the codes of its errors, and its end. */
async function connect(as = {}) {
  const socket = new Client({ ...cluster.config, ...as }).transport.openSocket(SHARED_SOCKET_PATH);
  const got = {};
  socket.on("message", (data) => {
    const { id, events } = JSON.parse(data);
    (got[id] ??= []).push(...(events?.map(({ object }) => object.code ?? object.metadata.name) ?? ["ended"]));
  });
  await once(socket, "open");
  sockets.push(socket);
  const send = (command) => socket.send(JSON.stringify(command));
  return { socket, got, send, open: (id, path, bytes = 1e6) => send({ op: "open", id, path, bytes }) };
}

test("a watch without credit waits and loses nothing, while another goes on", async () => {
  await createMap("a");
  const { got, open, send } = await connect();
  open(1, maps, 1);
  open(2, maps);
  await until(() => expect(got).toEqual({ 1: ["a"], 2: ["a"] }));
  for (const name of "bc") await createMap(name);
  await until(() => expect(got).toEqual({ 1: ["a"], 2: ["a", "b", "c"] }));
  send({ op: "credit", id: 1, bytes: 1e6 });
  send({ op: "close", id: 2 });
  await until(() => expect(got).toEqual({ 1: ["a", "b", "c"], 2: ["a", "b", "c", "ended"] }));
});

test("each watch is authorized by itself, and ends when its right is taken away", async () => {
  const metadata = { namespace, name: "reader" };
  await cluster.client.create(ServiceAccounts, { metadata });
  await cluster.client.create(Roles, {
    metadata,
    rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["watch"] }],
  });
  const roleRef = { apiGroup: Roles.group, kind: "Role", name: "reader" };
  await cluster.client.create(RoleBindings, {
    metadata,
    roleRef,
    subjects: [{ kind: "ServiceAccount", ...metadata }],
  });
  const { body } = await cluster.request(
    "POST",
    `/api/v1/namespaces/${namespace}/serviceaccounts/reader/token`,
    { body: { spec: {} } },
  );
  await createMap("a");

  const { got, open } = await connect({ token: body.status.token });
  open(1, maps);
  open(2, maps.replace("configmaps", "secrets"));
  open(3, "/api/v1/configmaps");
  await until(() => expect(got).toEqual({ 1: ["a"], 2: [403, "ended"], 3: [403, "ended"] }));
  await cluster.client.delete(RoleBindings, metadata);
  await createMap("b");
  await until(() => expect(got[1]).toEqual(["a", "ended"]));
});

test("a stranger, and a request that is no WebSocket, are refused", async () => {
  await expect(connect({ token: undefined })).rejects.toThrow("403");
  expect((await cluster.request("GET", SHARED_SOCKET_PATH)).code).toBe(400);
});

test.each([
  ["/healthz", 400],
  ["/api/v1/namespaces/default/pods/a/log", 400],
  ["/api/v1/pods?labelSelector=!", 400],
  ["/api/v1/nothings", 404],
  ["/api/v1/pods?resourceVersion=9007199254740000", 410],
])("a watch of %s gets %i", async (path, code) => {
  const { got, open } = await connect();
  open(1, path);
  await until(() => expect(got).toEqual({ 1: [code, "ended"] }));
});

test.each([
  "{",
  "null",
  '{"op":"open","id":2}',
  '{"op":"credit","id":1,"bytes":-1}',
  '{"op":"open","id":1,"path":"/","bytes":1}',
])("%s closes the socket, and its watches with it", async (message) => {
  const { socket, open } = await connect();
  open(1, maps);
  socket.send(message);
  expect((await once(socket, "close"))[0]).toBe(1008);
  await until(async () => (await watchers()) === 0);
});

test("the watch beyond the limit is refused", async () => {
  const { got, open } = await connect();
  for (let id = 0; id <= 1000; id++) open(id, maps);
  await until(() => expect(got).toEqual({ 1000: [400, "ended"] }));
});
