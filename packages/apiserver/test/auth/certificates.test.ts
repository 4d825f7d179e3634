import { X509Certificate } from "node:crypto";
import { join } from "node:path";
import { type Client, loadKubeconfig } from "@reddwarf/client";
import { CertificateSigningRequests as Requests, NODE_CLIENT_SIGNER } from "@reddwarf/core";
import { createSigningRequest, daysUntilExpiry } from "@reddwarf/daemon";
import { describeWith, run, TestCluster, until } from "@reddwarf/testing";
import { isStale } from "../../src/auth/certificates/signer";
import { rule } from "../../src/auth/rbac/rules";
import { certified, clientPool, grant, NOBODY, outcome, whoami } from "./fixture";

const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client";
const APPROVED = { type: "Approved", status: "True" };
const base64 = (text: string) => Buffer.from(text).toString("base64");

const clientOf = clientPool();
let cluster: TestCluster;
let bootstrap: Client;
beforeAll(async () => {
  cluster = await TestCluster.start();
  bootstrap = clientOf(await loadKubeconfig(join(cluster.directory, "agent.kubeconfig")));
});
afterAll(() => cluster.stop());

function submit(request: string, spec: object = {}, client = cluster.client) {
  return client.create(Requests, {
    metadata: { generateName: "test-" },
    spec: { request: base64(request), signerName: CLIENT_SIGNER, usages: ["client auth"], ...spec },
  });
}

async function ask(commonName: string, organizations: string[], spec?: object, client?: Client) {
  const { request, key } = await createSigningRequest({ commonName, organizations });
  return { ...(await submit(request, spec, client)), key };
}

const write = ({ metadata }, subresource: string, status: object, client = cluster.client) =>
  client.patch(Requests, metadata, { status }, { subresource });
const approve = (request, client?: Client) => write(request, "approval", { conditions: [APPROVED] }, client);
const statusOf = async ({ metadata }) => (await cluster.client.get(Requests, metadata)).status;

async function issued(request): Promise<string> {
  return Buffer.from(
    await until(async () => (await statusOf(request)).certificate ?? false),
    "base64",
  ).toString();
}

describeWith(["kubectl", "openssl"], "a request made with openssl and approved with kubectl", () => {
  test.each([["rsa:2048"], ["ed25519"], ["ec", "-pkeyopt", "ec_paramgen_curve:P-384"]])(
    "gives a client certificate for a key of %s, and nothing else that it asks for",
    async (...keyType) => {
      const wishes = [
        "-subj",
        "/O=dev/OU=x/CN=jane",
        "-addext",
        "basicConstraints=CA:true",
        "-addext",
        "subjectAltName=DNS:kubernetes",
      ];
      const { stdout } = await run([
        "openssl",
        "req",
        "-new",
        "-nodes",
        "-keyout",
        "-",
        "-newkey",
        ...keyType,
        ...wishes,
      ]);
      const at = stdout.indexOf("-----BEGIN CERTIFICATE REQUEST");
      const request = await submit(stdout.slice(at), { expirationSeconds: 7200 });
      await cluster.kubectl(["certificate", "approve", request.metadata.name]);
      const cert = await issued(request);
      expect(await whoami(cluster, { ...NOBODY, cert, key: stdout.slice(0, at) })).toEqual({
        username: "jane",
        groups: ["dev", "system:authenticated"],
      });
      expect(new X509Certificate(cert)).toMatchObject({ ca: false, subjectAltName: undefined });
      expect(daysUntilExpiry(cert) * 24).toBeCloseTo(2, 1);
      expect(await cluster.kubectl(["get", "csr", request.metadata.name])).toMatch(
        /admin +120m +Approved,Issued/,
      );
    },
  );
});

test("system:masters is never signed for, however it is spelled", async () => {
  expect(await outcome(ask("eve", ["dev", "system:masters"]))).toBe(403);
  const groups = [
    '"system:masters"',
    "system\\:masters",
    `#0c0e${Buffer.from("system:masters").toString("hex")}`,
  ];
  const request = await ask("eve", groups);
  await approve(request);
  expect(await whoami(cluster, { ...NOBODY, cert: await issued(request), key: request.key })).toEqual({
    username: "eve",
    groups: [...groups, "system:authenticated"],
  });
});

test("only a node's own kind of request is approved by itself, and only for those who may", async () => {
  const forNode = { signerName: NODE_CLIENT_SIGNER };
  await grant(cluster, "asker", [rule("create", Requests.group, Requests.plural)]);
  const asker = clientOf(await certified(cluster, "asker"));
  const waiting = [
    await ask("system:node:a", ["system:nodes"], {}, bootstrap),
    await ask("system:node:a", ["system:nodes", "ops"], forNode, bootstrap),
    await ask("system:reddwarf-controller", ["system:nodes"], forNode, bootstrap),
    await ask(
      "system:node:a",
      ["system:nodes"],
      { ...forNode, usages: ["client auth", "server auth"] },
      bootstrap,
    ),
    await ask("system:node:a", ["system:nodes"], { ...forNode, groups: ["system:bootstrappers"] }, asker),
  ];
  // Requests are worked on in order, so when this one is signed the others have been passed over.
  await issued(await ask("system:node:a", ["system:nodes"], forNode, bootstrap));
  expect(await Promise.all(waiting.map(statusOf))).toEqual(waiting.map(() => ({})));
  expect(await outcome(approve(waiting[0], bootstrap))).toBe(403);
});

test("approving and signing each take a right on the signer", async () => {
  await grant(cluster, "clerk", [
    rule("patch", Requests.group, `${Requests.plural}/approval ${Requests.plural}/status`),
  ]);
  const config = await certified(cluster, "clerk");
  const clerk = clientOf(config);
  const request = await ask("jo", [], { signerName: "example.com/ours" });
  const sign = (pem) => outcome(write(request, "status", { certificate: base64(pem) }, clerk));
  expect(await outcome(approve(request, clerk))).toBe(403);
  await grant(cluster, "clerk", [rule("approve", Requests.group, "signers", "example.com/*")]);
  expect(await outcome(approve(await ask("jo", []), clerk))).toBe(403);
  expect(await outcome(approve(request, clerk))).toBe("ok");
  expect(await sign(config.cert)).toBe(403);
  await grant(cluster, "clerk", [rule("sign", Requests.group, "signers", "example.com/ours")]);
  expect([await sign("junk"), await sign(config.cert), await sign(config.ca)]).toEqual([422, "ok", 422]);
});

test("a request can't be changed, approved through its status, or unapproved", async () => {
  const request = await ask("jo", [], { usages: ["server auth"] });
  const patched = await cluster.client.patch(Requests, request.metadata, {
    spec: { usages: ["client auth"] },
  });
  expect(patched.spec).toEqual(request.spec);
  expect(await outcome(write(request, "status", { conditions: [APPROVED] }))).toBe(422);
  expect(
    await outcome(write(request, "approval", { conditions: [APPROVED, { ...APPROVED, type: "Denied" }] })),
  ).toBe(422);
  await approve(request);
  await until(async () =>
    expect((await statusOf(request)).conditions).toMatchObject([
      APPROVED,
      { type: "Failed", message: expect.stringContaining("usages") },
    ]),
  );
  expect(await outcome(write(request, "approval", { conditions: [] }))).toBe(422);
});

test("a request that is damaged is refused at its field", async () => {
  const { request } = await createSigningRequest({ commonName: "jane", organizations: [] });
  const armour = (der: Buffer) =>
    `-----BEGIN CERTIFICATE REQUEST-----\n${der.toString("base64")}\n-----END CERTIFICATE REQUEST-----\n`;
  const der = Buffer.from(request.replace(/-----.*?-----/g, ""), "base64");
  const renamed = Buffer.from(der.toString("latin1").replace("jane", "root"), "latin1");
  expect(await outcome(submit(armour(der)))).toBe("ok");
  for (const pem of ["", "junk", armour(der.subarray(0, 50)), armour(renamed)])
    await expect(submit(pem)).rejects.toMatchObject({
      code: 422,
      details: { causes: [{ field: "spec.request" }] },
    });
});

test.each([
  ["waiting for 23 hours", 23, {}, false],
  ["waiting for 25 hours", 25, {}, true],
  ["signed 2 hours ago", 2, { certificate: "x" }, true],
  [
    "made long ago but signed just now",
    20,
    { certificate: "x", conditions: [{ lastUpdateTime: new Date().toISOString() }] },
    false,
  ],
])("whether a request %s is removed", (_what, hours, status, stale) => {
  const creationTimestamp = new Date(Date.now() - hours * 3_600_000).toISOString();
  expect(isStale({ metadata: { creationTimestamp }, status } as never)).toBe(stale);
});
