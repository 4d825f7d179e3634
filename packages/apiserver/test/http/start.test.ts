import { once } from "node:events";
import { rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import {
  built,
  freePort,
  LocalRedis,
  openRequest,
  Program,
  RawWatch,
  run,
  scratchDirectory,
  TestCluster,
  until,
} from "@reddwarf/testing";

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

function stoppedLater(running) {
  cleanUps.push(() => running.stop());
  return running;
}

function apiserver(...flags) {
  const directory = scratchDirectory();
  cleanUps.push(() => rmSync(directory, { recursive: true, force: true }));
  return [...built("apiserver"), "--data-dir", directory, "--port", "0", ...flags];
}

async function expectRefusal(command, line) {
  const { code, stderr } = await run(command);
  expect({ code, lines: stderr.trimEnd().split("\n") }).toEqual({
    code: 1,
    lines: [expect.stringMatching(line)],
  });
}

test("a port in use", async () => {
  const redis = stoppedLater(await LocalRedis.start());
  const holder = createServer().listen(0, "127.0.0.1");
  cleanUps.push(() => holder.close());
  await once(holder, "listening");
  const port = String(holder.address().port);
  await expectRefusal(
    apiserver("--redis-url", redis.url, "--port", port),
    `127.0.0.1:${port}: the port is in use`,
  );
});

test("no Redis, told without its password", async () => {
  const place = `127.0.0.1:${await freePort()}`;
  await expectRefusal(
    apiserver("--redis-url", `redis://:secret@${place}`),
    `^(?!.*secret).*cannot reach Redis at ${place}`,
  );
});

test("a Redis that wants a password", async () => {
  const redis = stoppedLater(await LocalRedis.start(["--requirepass", "secret"]));
  await expectRefusal(apiserver("--redis-url", redis.url), /NOAUTH/);
});

test("a database that Redis doesn't have", async () => {
  const port = String(await freePort());
  stoppedLater(await LocalRedis.start(["--bind", "127.0.0.1", "--port", port]));
  await expectRefusal(apiserver("--redis-url", `redis://127.0.0.1:${port}/99`), /DB index is out of range/);
});

test.each([
  ["--appendfsync", "everysec", '"appendfsync always"'],
  ["--appendonly", "no", '"appendonly yes"'],
  ["--maxmemory-policy", "allkeys-lru", '"maxmemory-policy noeviction"'],
])("a Redis with %s %s, unless the loss is allowed", async (setting, value, advice) => {
  const redis = stoppedLater(await LocalRedis.start([setting, value]));
  await expectRefusal(
    apiserver("--redis-url", redis.url),
    `may lose data: set ${advice}.*--redis-allow-data-loss`,
  );
  const allowed = new Program(apiserver("--redis-url", redis.url, "--redis-allow-data-loss"));
  await allowed.printed(/serving the API/);
  expect((await allowed.stop()).code).toBe(0);
});

test.each([
  [["--port", "70000"], /--port.*0 to 65535/],
  [["--redis-url", "localhost"], /--redis-url must look like/],
  [["--service-cidr", "10.0.0.0"], /--service-cidr/],
])("the flags %j", (flags, line) => expectRefusal(apiserver(...flags), line));

test("its keys are for its owner alone, and a client that doesn't know its CA refuses it", async () => {
  const cluster = stoppedLater(await TestCluster.start());
  for (const secret of ["kubeconfig", "admin.token", "agent.kubeconfig", "pki/ca.pem"]) {
    expect([secret, statSync(join(cluster.directory, secret)).mode & 0o077]).toEqual([secret, 0]);
  }
  await expect(openRequest({ server: cluster.config.server }, "GET", "/version")).rejects.toThrow(
    /certificate/,
  );
});

test("it answers 503 while Redis is away, and goes on when that is back", async () => {
  const redis = await LocalRedis.start();
  const cluster = stoppedLater(await TestCluster.start({ redis }));
  const codeOf = async (path) => (await cluster.request("GET", path)).code;
  await redis.kill();
  expect([await codeOf("/api/v1/namespaces"), await codeOf("/readyz"), await codeOf("/livez")]).toEqual([
    503, 503, 200,
  ]);
  expect([await codeOf("/readyz/redis"), await codeOf("/readyz?exclude=redis")]).toEqual([503, 200]);
  await redis.restart();
  await until(async () => (await codeOf("/api/v1/namespaces")) === 200);
  expect(cluster.apiserver.stderr).not.toContain("maxRetriesPerRequest");
});

test("/ lists paths that answer, and /readyz its checks", async () => {
  const cluster = stoppedLater(await TestCluster.start());
  const get = (path) => cluster.request("GET", path);
  const { paths } = (await get("/")).body;
  expect(paths).toEqual(expect.arrayContaining(["/api/v1", "/apis/apps", "/apis/apps/v1", "/readyz"]));
  for (const path of [...paths, "/livez/ping"]) expect([path, (await get(path)).code]).toEqual([path, 200]);
  expect((await get("/livez/constructor")).code).toBe(404);
  expect((await get("/readyz?verbose")).body).toBe(
    "[+]ping ok\n[+]shutdown ok\n[+]redis ok\nreadyz check passed\n",
  );
});

test("SIGTERM ends its watches and stops it cleanly", async () => {
  const cluster = stoppedLater(await TestCluster.start());
  const watch = await RawWatch.open(cluster.config, "websocket", "/api/v1/pods?allowWatchBookmarks=true");
  expect((await cluster.apiserver.stop("SIGTERM")).code).toBe(0);
  expect(await watch.summary(1)).toEqual(["BOOKMARK"]);
});

test("the ComponentStatus of Redis says whether that answers", async () => {
  const redis = await LocalRedis.start();
  const cluster = stoppedLater(await TestCluster.start({ redis }));
  const headers = { accept: "application/json;as=Table;g=meta.k8s.io;v=v1" };
  const cells = async () =>
    (await cluster.request("GET", "/api/v1/componentstatuses", { headers })).body.rows[0].cells;
  expect(await cells()).toEqual(["redis", "Healthy", "ok", ""]);
  await redis.kill();
  expect(await cells()).toEqual(["redis", "Unhealthy", "", "the store is unavailable"]);
});
