// Every route that discovery lists, and every path beside them, against three callers.
import { once } from "node:events";
import {
  ClusterRoleBindings,
  ClusterRoles,
  type PolicyRule,
  SESSION_PATH,
  SHARED_SOCKET_PATH,
  TICKET_PATH,
} from "@reddwarf/core";
import { openRequest, RawWatch, TestCluster, WATCH_FORMS } from "@reddwarf/testing";
import WebSocket from "ws";
import { certified, grant, NOBODY } from "./fixture";

const METHODS = {
  get: "GET",
  list: "GET",
  watch: "GET",
  create: "POST",
  update: "PUT",
  patch: "PATCH",
  delete: "DELETE",
  deletecollection: "DELETE",
};

/** What a handler answers to these requests. */
const LET_IN = [200, 400, 404, 415];

interface Route {
  readonly title: string;
  /** The one right that it takes. */
  readonly rule: PolicyRule;
  /** Resolves with the status code. */
  call(as: object): Promise<number>;
}

let cluster: TestCluster;
let caller;
beforeAll(async () => {
  cluster = await TestCluster.start();
  caller = await certified(cluster, "caller");
  // So that even the routes that are usually open to all need a right of their own.
  for (const name of [
    "system:discovery",
    "system:basic-user",
    "system:public-info-viewer",
    "system:dashboard-visitor",
    "system:dashboard-user",
  ])
    await cluster.client.delete(ClusterRoleBindings, { name });
  const roleRef = { apiGroup: ClusterRoles.group, kind: ClusterRoles.kind, name: "caller" };
  const subjects = [{ kind: "User", name: "caller" }];
  await cluster.client.create(ClusterRoleBindings, { metadata: { name: "caller" }, roleRef, subjects });
});
afterAll(() => cluster.stop());

const read = async (path: string) => (await cluster.request("GET", path)).body;

function plain(method: string, path: string) {
  return async (as) => {
    const response = await openRequest({ ...cluster.config, ...as }, method, path);
    await response.toArray();
    return response.statusCode ?? 0;
  };
}

const codeIn = (error) => Number(/\d{3}$/.exec(error.message)?.[0]);

/** A streamed list always has a first event, which is either a refusal or not. */
function sharing(path: string) {
  return async (as) => {
    const { server, ca, cert, key } = { ...cluster.config, ...as };
    const socket = new WebSocket(server + SHARED_SOCKET_PATH, { ca, cert, key });
    const query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    socket.on("open", () =>
      socket.send(JSON.stringify({ op: "open", id: 1, path: `${path}?${query}`, bytes: 1 })),
    );
    return once(socket, "message").then(([message]) => {
      socket.terminate();
      const [{ type, object }] = JSON.parse(message).events;
      return type === "ERROR" ? object.code : 200;
    }, codeIn);
  };
}

function watching(form, path: string) {
  return (as) =>
    RawWatch.open({ ...cluster.config, ...as }, form, path).then((watch) => (watch.close(), 200), codeIn);
}

async function groupVersions(): Promise<string[]> {
  const { groups } = await read("/apis");
  return [
    "/api/v1",
    ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => `/apis/${groupVersion}`)),
  ];
}

function routesOf(base: string, { name, namespaced, verbs }): Route[] {
  const [plural, subresource] = name.split("/");
  const apiGroups = [base === "/api/v1" ? "" : base.split("/")[2]];
  const collection = `${base}${namespaced ? "/namespaces/default" : ""}/${plural}`;
  // Writes have no body or name nothing that exists, so those that are let in change nothing.
  const object = `${collection}/absent${subresource ? `/${subresource}` : ""}`;
  return verbs.flatMap((verb) => {
    const opensSession = ["pods/attach", "pods/exec", "pods/portforward"].includes(name);
    const rule = { verbs: [opensSession ? "create" : verb], apiGroups, resources: [name] };
    const route = (how, path, call) => ({ title: `${verb} ${path} ${how}`, rule, call });
    const takesName = subresource || ["get", "update", "patch", "delete"].includes(verb);
    const paths = takesName ? [object] : [collection];
    if (namespaced && (verb === "list" || verb === "watch")) paths.push(`${base}/${plural}`);
    if (verb !== "watch")
      return paths.map((path) => route("", path, plain(METHODS[verb], `${path}?labelSelector=absent`)));
    const older = `${base}/watch/${plural}`;
    return [
      ...paths.flatMap((path) => WATCH_FORMS.map((form) => route(form, path, watching(form, path)))),
      route("lines", older, watching("lines", older)),
      route("shared", collection, sharing(collection)),
    ];
  });
}

/** Rules that differ from the right one in one respect each. */
function nearMisses(rule: PolicyRule): PolicyRule[] {
  const otherVerbs = { ...rule, verbs: Object.keys(METHODS).filter((verb) => verb !== rule.verbs[0]) };
  if (rule.nonResourceURLs)
    return [otherVerbs, { ...rule, nonResourceURLs: [`${rule.nonResourceURLs[0]}/*`] }];
  const [plural, subresource] = rule.resources![0].split("/");
  return [
    otherVerbs,
    { ...rule, apiGroups: ["example.com"] },
    { ...rule, resources: [subresource ? plural : `${plural}/status`] },
    { ...rule, resourceNames: ["another"] },
  ];
}

/** Returns what went wrong. */
async function check(routes: Route[]): Promise<string[]> {
  const hold = (rules) =>
    cluster.client.update(ClusterRoles, { metadata: { name: "caller" }, rules } as never);
  const callAll = (some: Route[], as) => Promise.all(some.map((route) => route.call(as)));
  const problems: string[] = [];
  for (const rule of new Set(routes.map((route) => route.rule))) {
    const same = routes.filter((route) => route.rule === rule);
    await hold(nearMisses(rule));
    const [anonymous, lacking] = await Promise.all([callAll(same, NOBODY), callAll(same, caller)]);
    await hold([rule]);
    const holding = await callAll(same, caller);
    same.forEach(({ title }, at) => {
      if (anonymous[at] !== 403 || lacking[at] !== 403 || !LET_IN.includes(holding[at]))
        problems.push(`${title}: anonymous ${anonymous[at]}, lacking ${lacking[at]}, holding ${holding[at]}`);
    });
  }
  return problems;
}

test("every resource route takes its own right, and no other", async () => {
  const routes: Route[] = [];
  for (const base of await groupVersions())
    for (const resource of (await read(base)).resources) routes.push(...routesOf(base, resource));
  expect(routes.map(({ title }) => title)).toEqual(
    expect.arrayContaining([
      "watch /api/v1/secrets websocket",
      "watch /api/v1/namespaces/default/pods sse",
      "get /api/v1/namespaces/default/pods/absent/log ",
      "create /api/v1/namespaces/default/serviceaccounts/absent/token ",
    ]),
  );
  const revoke = await grant(cluster, "caller", [{ verbs: ["get"], nonResourceURLs: [SHARED_SOCKET_PATH] }]);
  expect(await check(routes).finally(revoke)).toEqual([]);
}, 300_000);

test("so does every other path", async () => {
  const bases = await groupVersions();
  const paths = [
    ...["/api", "/apis", "/apis/apps", ...bases],
    ...["/openapi/v2", "/openapi/v3", "/openapi/v3/apis/apps/v1"],
    ...["/", "/version", "/healthz", "/livez", "/readyz", "/readyz/redis", "/metrics"],
    ...["/.well-known/openid-configuration", "/openid/v1/jwks"],
    SHARED_SOCKET_PATH,
    ...["/ui/", "/ui/absent.js"],
    "/no/such/path",
  ];
  const routes = [
    ...paths.map((path) => ["GET", path]),
    ["POST", TICKET_PATH],
    ["POST", SESSION_PATH],
    ["DELETE", SESSION_PATH],
  ].map(([method, path]) => ({
    title: `${method} ${path}`,
    rule: { verbs: [method.toLowerCase()], nonResourceURLs: [path] },
    call: plain(method, path),
  }));
  expect(await check(routes)).toEqual([]);
});

test.each([
  ["a WebSocket", { connection: "upgrade", upgrade: "websocket" }],
  ["an event stream", { accept: "text/event-stream" }],
])("the right to list doesn't open %s on a list", async (_form, headers) => {
  await grant(cluster, "lister", [{ verbs: ["list"], apiGroups: [""], resources: ["secrets"] }]);
  const as = await certified(cluster, "lister");
  expect((await cluster.request("GET", "/api/v1/secrets", { as })).code).toBe(200);
  expect((await cluster.request("GET", "/api/v1/secrets", { as, headers })).code).toBe(403);
});
