import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { connect } from "node:tls";
import { Client, loadKubeconfig } from "@reddwarf/client";
import { Leases, NODE_LEASE_NAMESPACE, Nodes, Pods, Secrets } from "@reddwarf/core";
import { createKeyPair, createSigningRequest, listen } from "@reddwarf/daemon";
import { built, freePort, run, TestCluster, until } from "@reddwarf/testing";

// Short, so that every certificate is renewed and outlived while the other tests run.
const LIFETIME = ["--certificate-lifetime", "12s"];
let cluster, forNodes, forControlPlane, brief, agent, firstEndMs;

const dir = (name) => join(cluster.directory, "hosts", name);
const read = (...path) => readFileSync(join(...path), "utf8");
const reddwarf = (args, stdin?) => run([...built("cli"), ...args], { stdin });
const token = (...args) => reddwarf(["token", ...args, "--data-dir", cluster.directory]);
const newCommand = async (...flags) => (await token("create", ...flags)).stdout.trim().split(" ").slice(1);
const joinAs = (name, command, ...more) =>
  reddwarf([...command, "--data-dir", dir(name), "--node-name", name, ...more]);
const tokenOf = (command) => command[command.indexOf("--token") + 1];
const idOf = (command) => tokenOf(command).slice(0, 8);
const altered = (text) => text.slice(0, -1) + (text.endsWith("0") ? "1" : "0");
const post = (bearer, body) => cluster.request("POST", "/join", { as: { token: bearer }, body });

beforeAll(async () => {
  cluster = await TestCluster.start({ flags: LIFETIME });
  [forNodes, forControlPlane, brief] = await Promise.all([
    newCommand(),
    newCommand("--control-plane"),
    newCommand("--ttl", "1ms"),
    cluster.startDaemon("scheduler"),
  ]);
});
afterAll(() => cluster.stop());

test("a host joins by the printed command, and its agent then needs no flags", async () => {
  expect(await joinAs("a", forNodes)).toMatchObject({ code: 0, stdout: expect.stringMatching(/ agent /) });
  firstEndMs = Date.parse(new X509Certificate(read(dir("a"), "agent/client-certificate.pem")).validTo);
  expect(readdirSync(dir("a")).sort()).toEqual(["agent", "agent.kubeconfig", "ca.crt", "joined.json"]);
  agent = cluster.spawn([...built("cli"), "agent", "--data-dir", dir("a"), "--runtime", "simulated"]);
  await agent.printed(/the node is ready/);
  await cluster.client.get(Nodes, { name: "a" });
});

test("each refusal names its cause, and leaves nothing behind", async () => {
  const refusals = {
    "wrong-token": [/is wrong after its dot/, forNodes, "--token", altered(tokenOf(forNodes))],
    "cut-token": [/is no token/, forNodes, "--token", "abc"],
    expired: [/expired/, brief],
    "no-right": [/not for the control plane/, forNodes, "--control-plane"],
    "taken-name": [/has a node a already/, forNodes, "--node-name", "a"],
  };
  await Promise.all(
    Object.entries(refusals).map(async ([name, [cause, command, ...more]]) => {
      expect(await joinAs(name, command, ...more)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(cause),
      });
      expect(existsSync(dir(name))).toBe(false);
      expect(await cluster.client.find(Leases, { namespace: NODE_LEASE_NAMESPACE, name })).toBeUndefined();
    }),
  );
});

test("the token goes to no server but one that the hashed CA vouches for", async () => {
  const other = await createKeyPair({
    usage: "server",
    commonName: "x",
    hosts: ["127.0.0.1"],
    lifetimeDays: 1,
  });
  const seen = [];
  let ca = other.cert;
  const server = createServer(other, ({ method, headers }, response) => {
    seen.push([method, headers.authorization]);
    response.setHeader("content-type", "application/json").end(JSON.stringify({ ca }));
  });
  const command = forNodes.with(1, `https://127.0.0.1:${await listen(server, "127.0.0.1", 0)}`);
  expect((await joinAs("misled", command)).stderr).toMatch(/is not the --ca-hash/);
  ca = cluster.config.ca;
  expect((await joinAs("misled", command)).stderr).toMatch(/cannot reach .* certificate/);
  server.close();
  expect(seen).toEqual([
    ["GET", undefined],
    ["GET", undefined],
  ]);
  expect(existsSync(dir("misled"))).toBe(false);
});

test("a token gets one certificate for a name, only a node's, and is no credential for the API", async () => {
  const ask = async (commonName, organizations = ["system:nodes"]) => {
    const { request } = await createSigningRequest({ commonName, organizations });
    return (await post(tokenOf(forNodes), { request })).code;
  };
  expect((await Promise.all([ask("system:node:twin"), ask("system:node:twin")])).sort()).toEqual([200, 409]);
  expect([await ask("admin", ["system:masters"]), await ask("system:node:No/Name")]).toEqual([400, 400]);
  expect((await post(tokenOf(forNodes), { request: 1 })).code).toBe(400);
  expect((await cluster.request("GET", "/api", { as: { token: tokenOf(forControlPlane) } })).code).toBe(401);
});

test("the right to write Secrets is not enough to make a token", async () => {
  await cluster.kubectl(["create", "clusterrolebinding", "jo", "--clusterrole", "edit", "--user", "jo"]);
  const secret = ["-n", "kube-system", "create", "secret", "generic", "join-token-00000000", "--as", "jo"];
  await expect(cluster.kubectl([...secret, "--type", "reddwarf.io/join-token"])).rejects.toThrow(
    /jointokens/,
  );
  await cluster.kubectl(secret);
});

test("a control-plane host gets the keys, and credentials from either server work at the other", async () => {
  expect((await joinAs("b", forControlPlane)).stdout).toMatch(/ up .*--redis-url/);
  expect((await reddwarf(["up", "--no-agent", "--data-dir", dir("b")])).stderr).toMatch(/--redis-url/);
  const port = await freePort();
  await cluster.startApiserver(port, ["--data-dir", dir("b")]);
  for (const name of ["admin.token", "pki/ca.pem", "pki/front-proxy-ca.pem", "pki/service-account.key"])
    expect(read(dir("b"), name)).toBe(read(cluster.directory, name));
  for (const [from, server] of [
    [dir("b"), cluster.config.server],
    [cluster.directory, `https://127.0.0.1:${port}`],
  ]) {
    const client = new Client({ ...(await loadKubeconfig(join(from, "scheduler.kubeconfig"))), server });
    await client.list(Nodes).finally(() => client.close());
  }
});

test("a node may join again under its own name", async () => {
  const again = await reddwarf([...forNodes, "--data-dir", dir("a")]);
  expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining("as the node a.") });
});

test("a directory is not made to serve two clusters", async () => {
  expect((await reddwarf(["up", "--no-agent", "--data-dir", dir("a")])).stderr).toMatch(
    /joined a cluster as/,
  );
  const { cert } = await createKeyPair({ usage: "authority", commonName: "other", lifetimeDays: 1 });
  mkdirSync(dir("foreign"));
  writeFileSync(join(dir("foreign"), "ca.crt"), cert);
  expect((await joinAs("foreign", forNodes)).stderr).toMatch(/belongs to another cluster/);
});

test("tokens are listed without their secrets, can be deleted, and go when they have expired", async () => {
  const { stdout } = await token("list");
  expect(stdout).toMatch(new RegExp(`${idOf(forControlPlane)} +control-plane`));
  expect(stdout).not.toContain(idOf(brief));
  const stored = () => cluster.client.list(Secrets, { fieldSelector: "type=reddwarf.io/join-token" });
  expect((await token("delete", tokenOf(forNodes))).code).toBe(0);
  expect((await post(tokenOf(forNodes), {})).code).toBe(401);
  await until(async () => (await stored()).items.length === 1);
});

test("when every first certificate has expired, a pod is still scheduled, run and read", async () => {
  await until(() => Date.now() > firstEndMs + 1000);
  const socket = connect({ host: "127.0.0.1", port: cluster.port, ca: cluster.config.ca });
  await once(socket, "secureConnect");
  expect(Date.parse(socket.getPeerCertificate().valid_to)).toBeLessThan(Date.now() + 13_000);
  socket.destroy();

  await cluster.client.patch(Nodes, { name: "a" }, { spec: { taints: null } });
  await cluster.kubectl(["create", "serviceaccount", "default"]).catch(() => undefined);
  const ref = { namespace: "default", name: "late" };
  const spec = { automountServiceAccountToken: false, containers: [{ name: "main", image: "any" }] };
  await cluster.client.create(Pods, { metadata: ref, spec });
  await until(async () => (await cluster.client.get(Pods, ref)).status.phase === "Running");
  await cluster.kubectl(["logs", "late"]);
});

test("reset leaves a running agent alone, asks, and keeps what is not ours", async () => {
  const reset = (stdin) => reddwarf(["reset", "--data-dir", dir("a")], stdin);
  expect((await reset("y\n")).stderr).toMatch(/an agent is running/);
  await agent.stop();
  writeFileSync(join(dir("a"), "notes.txt"), "mine");
  expect(await reset("")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/removes[^]*pods[^]*keeps/),
  });
  expect(existsSync(join(dir("a"), "agent/client-certificate.pem"))).toBe(true);
  expect((await reset("y\n")).stdout).toContain("kubectl delete node a");
  expect(readdirSync(dir("a"))).toEqual(["notes.txt"]);
});
