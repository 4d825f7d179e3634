import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  CHANGES_PATH,
  Pods,
  SESSION_PATH,
  ServiceAccounts,
  SHARED_SOCKET_PATH,
  TICKET_PATH,
} from "@reddwarf/core";
import { readKeyPair } from "@reddwarf/daemon";
import { built, freePort, openRequest, run, scratchDirectory, TestCluster, until } from "@reddwarf/testing";
import WebSocket from "ws";
import { certified, createPod, grant, NOBODY, whoami } from "../auth/fixture";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const scratch = scratchDirectory();
const [tokenFile, auditLog, auditPolicy, ui] = ["tokens", "audit", "policy", "ui"].map((name) =>
  join(scratch, name),
);

let cluster: TestCluster;
/** A further server, whose token file has lost one line and changed another. */
let second;
beforeAll(async () => {
  mkdirSync(join(ui, "assets"), { recursive: true });
  writeFileSync(join(ui, "index.html"), "<!doctype html>the page");
  writeFileSync(join(ui, "assets", "main.js"), "export {};");
  writeFileSync(tokenFile, "kept,kim,1\nlost,lou,2\nchanged,cai,3,ops\n");
  writeFileSync(
    auditPolicy,
    "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: RequestResponse}]}",
  );
  cluster = await TestCluster.start({
    flags: [
      "--token-auth-file",
      tokenFile,
      "--audit-log-path",
      auditLog,
      "--audit-policy-file",
      auditPolicy,
      "--ui-dir",
      ui,
    ],
  });
  writeFileSync(tokenFile, "kept,kim,1\nchanged,cai,3\n");
  const port = await freePort();
  await cluster.startApiserver(port, [
    "--audit-log-path",
    `${auditLog}-2`,
    "--ui-dir",
    join(scratch, "absent"),
  ]);
  second = { server: `https://127.0.0.1:${port}` };
});
afterAll(async () => {
  await cluster.stop();
  rmSync(scratch, { recursive: true });
});

const askForTicket = (as = {}, headers = {}) => cluster.request("POST", TICKET_PATH, { as, headers });
const ticketFor = async (as = {}) => (await askForTicket(as)).body.ticket;
const redeem = (ticket, as = {}, headers = {}) =>
  cluster.request("POST", SESSION_PATH, { as: { ...NOBODY, ...as }, body: { ticket }, headers });
const signIn = async (as = {}) => (await redeem(await ticketFor(as))).body;

/** "open", or the code of the refusal. */
function openSocket(path, { token, cert, key }, origin) {
  const protocols = token
    ? ["reddwarf", `base64url.bearer.authorization.k8s.io.${Buffer.from(token).toString("base64url")}`]
    : [];
  const { server, ca } = cluster.config;
  const socket = new WebSocket(server + path, protocols, { ca, cert, key, origin });
  return once(socket, "open").then(
    () => (socket.terminate(), "open"),
    (error) => Number(/\d{3}$/.exec(error.message)?.[0]),
  );
}

describe("the files", () => {
  const get = (path, headers = {}) => cluster.request("GET", path, { as: NOBODY, headers });

  test("need no sign-in, and come with their types and a strict policy", async () => {
    expect(await get("/ui")).toMatchObject({ code: 301, headers: { location: "/ui/" } });
    expect(await get("/ui/")).toMatchObject({
      body: "<!doctype html>the page",
      headers: {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": expect.stringMatching(/^default-src 'self';.* frame-ancestors 'none'/),
        "x-content-type-options": "nosniff",
        "referrer-policy": "no-referrer",
        "cache-control": "no-store",
      },
    });
    const { headers } = await get("/ui/assets/main.js");
    expect(headers["content-type"]).toBe("text/javascript; charset=utf-8");
    expect((await get("/ui/assets/main.js", { "if-none-match": headers.etag })).code).toBe(304);
  });

  test.each(["/ui/../tokens", "/ui/%2e%2e/tokens", "/ui/..%2ftokens", "/ui/../metrics", "/ui/%00", "/ui/%"])(
    "%s leads nowhere",
    async (path) => expect([400, 404]).toContain((await get(path)).code),
  );

  test("are said to be missing where they are", async () => {
    expect((await cluster.request("GET", "/ui/", { as: second })).body.message).toMatch(
      /without the dashboard/,
    );
  });
});

test("a ticket works once, whichever servers race for it", async () => {
  const { ticket, fingerprint } = (await askForTicket()).body;
  const { cert } = await readKeyPair(join(cluster.directory, "pki", "server.pem"));
  expect(fingerprint).toBe(new X509Certificate(cert).fingerprint256);
  expect(await whoami(cluster, { token: ticket })).toBe(401);
  const answers = await Promise.all([second, {}, second, {}].map((as) => redeem(ticket, as)));
  expect(answers.map(({ code }) => code).sort()).toEqual([200, 401, 401, 401]);
  const { token } = answers.find(({ code }) => code === 200).body;
  expect((await redeem(token)).body).toMatchObject({ kind: "Status", code: 401 });
});

test.each([
  ["{", 400],
  ['{"ticket":1}', 400],
  ['{"ticket":"guess"}', 401],
  [JSON.stringify({ ticket: "x".repeat(2000) }), 413],
])("a bad body (%#) is refused", async (body, code) => {
  expect((await cluster.request("POST", SESSION_PATH, { as: NOBODY, body })).code).toBe(code);
});

test("a session is its user on every server, whichever certificate the browser has, until it signs out", async () => {
  const jane = await certified(cluster, "jane", ["dev"]);
  await grant(cluster, "jane", [{ verbs: ["*"], apiGroups: [""], resources: ["configmaps"] }], "default");
  const { token, user } = await signIn(jane);
  const inBrowser = { ...(await certified(cluster, "root", ["system:masters"])), ...second, token };
  expect(user).toBe("jane");
  expect(await whoami(cluster, inBrowser)).toEqual(await whoami(cluster, jane));
  expect((await cluster.request("GET", "/api/v1/secrets", { as: inBrowser })).code).toBe(403);

  await cluster.request("POST", CONFIG_MAPS, { as: { token }, body: { metadata: { name: "by-jane" } } });
  const { items } = (await cluster.request("GET", `${CHANGES_PATH}?name=by-jane`)).body;
  expect(items).toMatchObject([{ user: "jane", client: "reddwarf-dashboard", isByPerson: true }]);

  const watch = await openRequest({ ...cluster.config, token }, "GET", `${CONFIG_MAPS}?watch=true`);
  expect((await cluster.request("DELETE", SESSION_PATH, { as: { token } })).code).toBe(200);
  expect(await whoami(cluster, { token })).toBe(401);
  await until(async () => (await whoami(cluster, inBrowser)) === 401);
  await cluster.request("POST", CONFIG_MAPS, { body: { metadata: { name: "afterwards" } } });
  expect((await watch.toArray()).join("")).not.toContain("afterwards");
});

test("no ticket goes to a stranger, a session or an impersonator, and no other service accepts a session", async () => {
  const { token } = await signIn();
  expect((await askForTicket(NOBODY)).code).toBe(403);
  expect((await askForTicket({ token })).code).toBe(403);
  expect((await askForTicket({}, { "impersonate-user": "jane" })).code).toBe(403);
  const review = await cluster.request("POST", "/apis/authentication.k8s.io/v1/tokenreviews", {
    body: { spec: { token } },
  });
  expect(review.body.status.error).toBe("invalid bearer token");
});

describe("a session doesn't outlive", () => {
  test("a certificate", async () => {
    const brief = await certified(cluster, "brief", [], 1 / 24);
    const { expires } = await signIn(brief);
    expect(Date.parse(expires)).toBe(Date.parse(new X509Certificate(brief.cert).validTo));
  });

  test("a ServiceAccount's token, or the pod to which that is bound", async () => {
    await cluster.client.create(ServiceAccounts, { metadata: { namespace: "default", name: "bot" } });
    const pod = await createPod(cluster, "default", "bot", { serviceAccountName: "bot" });
    const { body } = await cluster.request("POST", "/api/v1/namespaces/default/serviceaccounts/bot/token", {
      body: { spec: { boundObjectRef: { kind: "Pod", name: "bot" } } },
    });
    const bot = { token: body.status.token };
    const [{ token, expires }, unused] = [await signIn(bot), await ticketFor(bot)];
    expect(expires).toBe(body.status.expirationTimestamp);
    expect(await whoami(cluster, { token })).toEqual(await whoami(cluster, bot));
    await cluster.client.delete(Pods, pod.metadata);
    expect(await whoami(cluster, { token })).toBe(401);
    expect((await redeem(unused)).code).toBe(401);
  });

  test.each([
    ["kept", { username: "kim" }],
    ["lost", 401],
    ["changed", 401],
  ])("a static token's line (%s)", async (staticToken, want) => {
    const { token } = await signIn({ token: staticToken });
    expect([await whoami(cluster, { ...second, token })]).toMatchObject([want]);
  });
});

test("a page of another origin can use neither the sign-in nor the browser's certificate", async () => {
  const [own, origin] = [cluster.config.server, "https://127.0.0.1:1"];
  const [certificate, ticket] = [await certified(cluster, "root", ["system:masters"]), await ticketFor()];
  expect((await redeem(ticket, {}, { origin })).code).toBe(403);
  const { token } = (await redeem(ticket, {}, { origin: own })).body;
  for (const as of [certificate, { token }]) {
    for (const other of [origin, "null", own.replace("https", "http")])
      expect(await whoami(cluster, as, { origin: other })).toBe(403);
    expect(await whoami(cluster, as, { origin, "sec-fetch-site": "same-origin" })).toHaveProperty("username");
    for (const path of [SHARED_SOCKET_PATH, `${CONFIG_MAPS}?watch=true`])
      expect([await openSocket(path, as, own), await openSocket(path, as, origin)]).toEqual(["open", 403]);
  }
});

test("nothing of a sign-in is in history, a backup or the audit log", async () => {
  const ticket = await ticketFor();
  const { token } = (await redeem(ticket)).body;
  await cluster.request("GET", `/version?misplaced=${token}`, { as: { token } });
  await until(() => readFileSync(auditLog, "utf8").includes("misplaced"));
  const file = join(scratch, "backup");
  const store = ["--redis-url", cluster.redis.url, "--redis-prefix", cluster.redis.prefix];
  await run([...built("cli"), "backup", "--data-dir", cluster.directory, ...store, file]);

  const kept = [
    gunzipSync(readFileSync(file)),
    readFileSync(auditLog),
    (await cluster.request("GET", `${CHANGES_PATH}?limit=1000`)).bytes,
  ].join();
  for (const trace of [ticket.slice(-43), token.slice(-43), "signins."])
    expect(kept.includes(trace)).toBe(false);
});
