import { X509Certificate } from "node:crypto";
import { setMaxListeners } from "node:events";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadKubeconfig } from "@reddwarf/client";
import {
  CertificateSigningRequests,
  ClusterRoleBindings,
  Leases,
  NODE_LEASE_NAMESPACE,
  Nodes,
} from "@reddwarf/core";
import { createKeyPair, daysUntilExpiry, printKeyPair, readKeyPair } from "@reddwarf/daemon";
import { freePort, rawRequest, TestCluster, until } from "@reddwarf/testing";
import { nodeCredentials } from "../src/identity";

let cluster: TestCluster;
const stopping = new AbortController();
setMaxListeners(0, stopping.signal);
let bootstrap;
let authority;
beforeAll(async () => {
  cluster = await TestCluster.start();
  bootstrap = await loadKubeconfig(join(cluster.directory, "agent.kubeconfig"));
  authority = await readKeyPair(join(cluster.directory, "pki", "ca.pem"));
});
afterAll(() => {
  stopping.abort();
  return cluster.stop();
});

const directoryOf = (nodeName: string) => join(cluster.directory, nodeName, "agent");
const fileOf = (nodeName: string) => join(directoryOf(nodeName), "client-certificate.pem");
const subjectOf = (cert) => new X509Certificate(cert).subject;

function credentials(nodeName: string, given = bootstrap, warn = jest.fn()) {
  mkdirSync(directoryOf(nodeName), { recursive: true });
  const context = { logger: { warn, info() {} }, signal: stopping.signal };
  return nodeCredentials(given, { nodeName, directory: directoryOf(nodeName) }, context as never);
}

async function pairOf(nodeName: string, lifetimeDays: number, issuer = authority) {
  const subject = { commonName: `system:node:${nodeName}`, organizations: ["system:nodes"] };
  return createKeyPair({ usage: "client", ...subject, lifetimeDays }, issuer);
}

function keep(nodeName: string, pair) {
  mkdirSync(directoryOf(nodeName), { recursive: true });
  writeFileSync(fileOf(nodeName), printKeyPair(pair));
}

test("agents that share one kubeconfig each become their own node", async () => {
  const names = ["one", "two"];
  await Promise.all(names.map((name) => cluster.startAgent(name)));
  for (const name of names) {
    expect(subjectOf(readFileSync(fileOf(name)))).toBe(`O=system:nodes\nCN=system:node:${name}`);
    expect(statSync(fileOf(name)).mode & 0o777).toBe(0o600);
    await cluster.client.get(Nodes, { name });
    await until(() => cluster.client.get(Leases, { namespace: NODE_LEASE_NAMESPACE, name }));
  }
});

test("a label that is for administrators stops the agent, and is named", async () => {
  const flags = ["--runtime", "simulated", "--node-labels", "disk=ssd,node-role.kubernetes.io/db=true"];
  await expect(cluster.startAgent("labelled", flags)).rejects.toThrow(
    /administrators: node-role.kubernetes.io\/db/,
  );
});

test("the kept certificate is used again, even when the given credentials have stopped working", async () => {
  const first = await credentials("kept");
  const expired = { ...bootstrap, cert: undefined, key: undefined, token: "expired" };
  const same = { cert: first.cert, key: first.key, token: undefined };
  expect(await credentials("kept")).toMatchObject(same);
  expect(await credentials("kept", expired)).toMatchObject(same);
  await expect(credentials("stranger", expired)).rejects.toThrow(/refuses the node stranger: Unauthorized/);
});

test.each([
  ["expired", () => pairOf("expired", -0.001)],
  ["of-another-node", () => pairOf("former-name", 365)],
  [
    "of-another-cluster",
    async () =>
      pairOf(
        "of-another-cluster",
        365,
        await createKeyPair({ usage: "authority", commonName: "other", lifetimeDays: 1 }),
      ),
  ],
])("a kept certificate that is %s is replaced", async (name, make) => {
  const old = await make();
  keep(name, old);
  const { cert } = await credentials(name);
  expect(cert).not.toBe(old.cert);
  expect(subjectOf(cert)).toContain(`CN=system:node:${name}`);
  expect(daysUntilExpiry(cert!)).toBeGreaterThan(360);
  expect((await readKeyPair(fileOf(name)))?.cert).toBe(cert);
});

test("a certificate near its end is replaced under the clients that use it", async () => {
  const old = await pairOf("near-its-end", 4 / 86_400);
  keep("near-its-end", old);
  const { live } = await credentials("near-its-end");
  await until(() => daysUntilExpiry(live!.current.cert!) > 360);
  expect((await readKeyPair(fileOf("near-its-end")))?.cert).toBe(live!.current.cert);
});

test("a joined host that was off past its certificate's end is told what to do", async () => {
  keep("late", await pairOf("late", -0.001));
  await expect(credentials("late", { ...bootstrap, cert: undefined, key: undefined })).rejects.toThrow(
    /node late has expired: run "kubectl delete node late", and join again/,
  );
});

test("an admin's credentials, or the node's own, are used as they are", async () => {
  const own = { ...bootstrap, ...(await pairOf("own", 1)) };
  expect(await credentials("own", own)).toBe(own);
  expect(await credentials("own", cluster.config)).toBe(cluster.config);
  await expect(credentials("other", own)).rejects.toThrow(/only in its own name/);
});

test("the agent's port takes no certificate from a further authority in its kubeconfig", async () => {
  const other = await createKeyPair({ usage: "authority", commonName: "company", lifetimeDays: 1 });
  const bundle = Buffer.from(bootstrap.ca + other.cert).toString("base64");
  const kubeconfig = join(cluster.directory, "two-authorities.kubeconfig");
  const original = readFileSync(join(cluster.directory, "agent.kubeconfig"), "utf8");
  writeFileSync(kubeconfig, original.replace(/(certificate-authority-data: ).*/, `$1${bundle}`));
  const port = String(await freePort());
  await cluster.startAgent("wary", ["--runtime", "simulated", "--kubeconfig", kubeconfig, "--port", port]);

  const codeFor = async (issuer) => {
    const master = { commonName: "boss", organizations: ["system:masters"], lifetimeDays: 1 };
    const pair = await createKeyPair({ usage: "client", ...master }, issuer);
    const config = { server: `https://127.0.0.1:${port}`, insecureSkipVerify: true, ...pair };
    return (await rawRequest(config, "GET", "/containerLogs/default/none/main")).code;
  };
  expect([await codeFor(authority), await codeFor(other)]).toEqual([404, 401]);
});

test("without automatic approval the agent waits for an administrator's verdict", async () => {
  await cluster.client.delete(ClusterRoleBindings, { name: "system:approve-new-nodes" });
  const decide = async (nodeName: string, type: string) => {
    const warn = jest.fn();
    const result = credentials(nodeName, bootstrap, warn).catch(String);
    await until(() => warn.mock.calls.length > 0);
    const name = /approve (\S+)/.exec(warn.mock.calls[0][0])![1];
    const patch = { status: { conditions: [{ type, status: "True", message: "so be it" }] } };
    await cluster.client.patch(CertificateSigningRequests, { name }, patch, { subresource: "approval" });
    return result;
  };
  expect(await Promise.all([decide("welcome", "Approved"), decide("unwelcome", "Denied")])).toEqual([
    expect.objectContaining({ cert: expect.stringContaining("BEGIN CERTIFICATE") }),
    expect.stringMatching(/node unwelcome was refused: so be it/),
  ]);
});
