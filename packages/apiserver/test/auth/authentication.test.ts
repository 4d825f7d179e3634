import { createPrivateKey, createPublicKey, generateKeyPairSync, sign, verify } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Nodes, Pods, Secrets, ServiceAccounts, TokenReviews } from "@reddwarf/core";
import { createKeyPair, readKeyPair } from "@reddwarf/daemon";
import { describeWith, freePort, RawWatch, scratchDirectory, TestCluster, until } from "@reddwarf/testing";
import { parseTokens } from "../../src/auth/tokens/static-tokens";
import { Credentials } from "../../src/setup/credentials";
import { certified, createPod, grant, NOBODY, WHOAMI, whoami } from "./fixture";

const files = scratchDirectory();
let cluster: TestCluster;
let otherServer: string;
let namespace: string;
beforeAll(async () => {
  const tokenFile = join(files, "tokens.csv");
  writeFileSync(tokenFile, 'secret-1,jane,7,"dev,ops"\n');
  cluster = await TestCluster.start({ flags: ["--token-auth-file", tokenFile] });
  const port = await freePort();
  await cluster.startApiserver(port);
  otherServer = `https://127.0.0.1:${port}`;
  namespace = await cluster.createNamespace();
});
afterAll(async () => {
  await cluster.stop();
  rmSync(files, { recursive: true });
});

/** On a busy machine brief credentials can expire before their first use, and are then made again. */
async function worksAndThenExpires(make) {
  const as = await until(async () => {
    const fresh = await make();
    return typeof (await whoami(cluster, fresh)) === "object" && fresh;
  });
  await until(async () => (await whoami(cluster, as)) === 401);
}

describe("a client certificate", () => {
  test("names the user and the groups", async () => {
    expect(await whoami(cluster, await certified(cluster, "sam", ["a", "b"]))).toEqual({
      username: "sam",
      groups: ["a", "b", "system:authenticated"],
    });
  });

  test.each([
    ["has expired", () => certified(cluster, "sam", ["system:masters"], -0.001)],
    ["names nobody", () => certified(cluster, "", ["system:masters"])],
    ["is for a server", () => readKeyPair(join(cluster.directory, "pki", "server.pem"))],
    [
      "comes from another CA of the same name",
      async () => {
        const ca = await createKeyPair({ usage: "authority", commonName: "reddwarf-ca", lifetimeDays: 1 });
        return createKeyPair({ usage: "client", commonName: "sam", lifetimeDays: 1 }, ca);
      },
    ],
  ])("that %s is refused, but doesn't spoil a token", async (_why, make) => {
    const { cert, key } = (await make())!;
    expect(await whoami(cluster, { ...NOBODY, cert, key })).toBe(401);
    expect(await whoami(cluster, { token: "secret-1", cert, key })).toMatchObject({ username: "jane" });
  });

  test("stops working on a connection that outlasts it", async () => {
    await worksAndThenExpires(() => certified(cluster, "brief", [], 2 / 86_400));
  });
});

test("servers that start at once in a new directory end up with the same secrets", async () => {
  mkdirSync(join(files, "pki"));
  const secrets = async () => {
    const credentials = await Credentials.open(files);
    const tokenKey = (await credentials.tokenKey()).export({ format: "jwk" });
    return [credentials.authority, await credentials.adminToken(), tokenKey];
  };
  const [first, ...others] = await Promise.all([secrets(), secrets(), secrets()]);
  expect(others).toEqual([first, first]);
});

describe("static tokens", () => {
  test("name their user", async () => {
    expect(await whoami(cluster, { token: "secret-1" })).toEqual({
      username: "jane",
      uid: "7",
      groups: ["dev", "ops", "system:authenticated"],
    });
    expect(await whoami(cluster, { token: "secret-2" })).toBe(401);
  });

  test("are read as CSV", () => {
    expect([...parseTokens('a,ann,1\r\n\r\n"b","Bo ""B"", Jr",,one\n')]).toEqual([
      ["a", { username: "ann", uid: "1", groups: [] }],
      ["b", { username: 'Bo "B", Jr', groups: ["one"] }],
    ]);
  });

  test.each([
    ["a,ann", "line 1 must be token,user,uid"],
    [",ann,1", "line 1 must be token,user,uid"],
    ["a,ann,1,dev,ops", "line 1 has too many fields"],
    ['a,ann,1,"dev', "line 1 has a stray quote"],
    ["a,ann,1\n\na,bo,2", "line 3 repeats an earlier token"],
  ])("%j is refused", (csv, message) => expect(() => parseTokens(csv)).toThrow(message));
});

test("without credentials, only health and version can be read", async () => {
  const codeOf = async (path) => (await cluster.request("GET", path, { as: NOBODY })).code;
  expect(await Promise.all(["/healthz", "/version", "/api", "/metrics"].map(codeOf))).toEqual([
    200, 200, 403, 403,
  ]);
  expect(await whoami(cluster, NOBODY)).toBe(403);
});

describe("a ServiceAccount's token", () => {
  const account = (name: string) => cluster.client.create(ServiceAccounts, { metadata: { namespace, name } });
  const request = (name: string, spec: object = {}) =>
    cluster.request("POST", `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`, {
      body: { spec },
    });
  const tokenOf = async (name: string, spec?: object) => (await request(name, spec)).body.status.token;
  const review = async (token: string, audiences?: string[]) =>
    (await cluster.client.create(TokenReviews, { metadata: {}, spec: { token, audiences } })).status;
  const claimsOf = (token: string) => JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());

  function forge(claims: object, key, alg = "ES256"): string {
    const text = [{ alg }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    const signature = key
      ? sign("sha256", Buffer.from(text), { key, dsaEncoding: "ieee-p1363" })
      : Buffer.of();
    return `${text}.${signature.toString("base64url")}`;
  }

  test("works at once on every server, until the account is deleted", async () => {
    const { metadata } = await account("robot");
    const token = await tokenOf("robot");
    expect(await whoami(cluster, { token, server: otherServer })).toMatchObject({
      username: `system:serviceaccount:${namespace}:robot`,
      uid: metadata.uid,
      groups: ["system:serviceaccounts", `system:serviceaccounts:${namespace}`, "system:authenticated"],
    });
    expect(await whoami(cluster, { token })).toMatchObject({ uid: metadata.uid });
    await cluster.client.delete(ServiceAccounts, metadata);
    await account("robot");
    expect(await whoami(cluster, { token })).toBe(401);
    await until(async () => (await whoami(cluster, { token, server: otherServer })) === 401);
  });

  test.each([
    ["pod", Pods, (name) => createPod(cluster, namespace, name, { serviceAccountName: name })],
    ["secret", Secrets, (name) => cluster.client.create(Secrets, { metadata: { namespace, name } })],
    ["node", Nodes, (name) => cluster.client.create(Nodes, { metadata: { name } })],
  ])("dies with the %s to which it is bound, and so does its watch", async (name, resource, create) => {
    await account(name);
    const { metadata } = await create(name);
    const token = await tokenOf(name, { boundObjectRef: { kind: resource.kind, name } });
    const rules = [{ verbs: ["watch"], apiGroups: [""], resources: ["serviceaccounts"] }];
    await grant(cluster, `system:serviceaccount:${namespace}:${name}`, rules, namespace);
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts?fieldSelector=metadata.name=after-${name}`;
    const watch = await RawWatch.open({ ...cluster.config, token }, "websocket", path);

    await cluster.client.delete(resource, metadata, { gracePeriodSeconds: 0 });
    await create(name);
    expect(await whoami(cluster, { token })).toBe(401);
    await account(`after-${name}`);
    expect(await watch.summary(1)).toEqual([]);
  });

  test("is good only for its audiences", async () => {
    await account("vaulted");
    const token = await tokenOf("vaulted", { audiences: ["vault", "other"] });
    expect(await review(token, ["vault", "third"])).toMatchObject({
      authenticated: true,
      audiences: ["vault"],
    });
    expect(await review(token)).toEqual({ user: {}, error: "invalid bearer token" });
    expect(await whoami(cluster, { token })).toBe(401);
    expect((await review(cluster.config.token!, ["vault"])).authenticated).toBeUndefined();
  });

  test("needs our signature, and must be within its time", async () => {
    await account("timed");
    const claims = claimsOf(await tokenOf("timed", { expirationSeconds: 600 }));
    expect(claims.exp - claims.iat).toBe(600);
    const ours = createPrivateKey(readFileSync(join(cluster.directory, "pki", "service-account.key")));
    const foreign = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
    const refused = [
      forge(claims, foreign),
      forge(claims, undefined, "none"),
      forge({ ...claims, exp: claims.iat - 1 }, ours),
      forge({ ...claims, nbf: claims.exp }, ours),
      forge({ ...claims, iss: "https://example.com" }, ours),
    ];
    for (const token of refused) expect(await whoami(cluster, { token })).toBe(401);

    await worksAndThenExpires(() => ({ token: forge({ ...claims, exp: Date.now() / 1000 + 1 }, ours) }));
  });

  test("can be verified with the published key", async () => {
    await account("federated");
    const token = await tokenOf("federated");
    const get = async (path) => (await cluster.request("GET", path, { as: { token } })).body;
    const { issuer, jwks_uri } = await get("/.well-known/openid-configuration");
    const [jwk] = (await get(new URL(jwks_uri).pathname)).keys;
    expect(jwk).not.toHaveProperty("d");
    const key = { key: createPublicKey({ key: jwk, format: "jwk" }), dsaEncoding: "ieee-p1363" as const };
    const [header, payload, signature] = token.split(".");
    expect(
      verify("sha256", Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, "base64url")),
    ).toBe(true);
    expect(claimsOf(token).iss).toBe(issuer);
  });

  test("is refused as Kubernetes refuses it", async () => {
    await Promise.all([account("asker"), account("owner")]);
    await createPod(cluster, namespace, "owned", { serviceAccountName: "owner" });
    const bound = (kind, name, uid?) => ({ boundObjectRef: { kind, name, uid } });
    const answers = await Promise.all([
      request("absent"),
      request("asker", { expirationSeconds: 599 }),
      request("asker", { expirationSeconds: 2 ** 33 }),
      request("asker", bound("ConfigMap", "any")),
      request("asker", bound("Secret", "absent")),
      request("asker", bound("Pod", "owned")),
      request("owner", bound("Pod", "owned", "another")),
    ]);
    expect(answers.map(({ code }) => code)).toEqual([404, 422, 422, 400, 404, 400, 409]);
  });

  describeWith(["kubectl"], "from kubectl", () => {
    test("create token, and auth whoami", async () => {
      await account("cli");
      const token = (
        await cluster.kubectl(["-n", namespace, "create", "token", "cli", "--duration=1h"])
      ).trim();
      expect(await cluster.kubectl(["--token", token, "auth", "whoami"])).toContain(`${namespace}:cli`);
    });
  });
});

describe("impersonation", () => {
  const jane = { token: "secret-1" };
  const may = (apiGroup, resource, name, within?) =>
    grant(
      cluster,
      "jane",
      [{ verbs: ["impersonate"], apiGroups: [apiGroup], resources: [resource], resourceNames: [name] }],
      within,
    );

  test("takes a right for the user, each group, the uid and each extra", async () => {
    const headers = {
      "impersonate-user": "bo",
      "impersonate-group": ["a", "b,c"],
      "impersonate-uid": "9",
      "impersonate-extra-example.com%2Fscope": "read",
    };
    const rights = [
      ["", "users", "bo"],
      ["", "groups", "a"],
      ["", "groups", "b,c"],
      ["authentication.k8s.io", "uids", "9"],
      ["authentication.k8s.io", "userextras/example.com/scope", "read"],
    ];
    for (const [group, resource, name] of rights) {
      const { body } = await cluster.request("POST", WHOAMI, { as: jane, headers, body: {} });
      expect(body).toMatchObject({
        code: 403,
        message: expect.stringContaining(`impersonate resource "${resource}"`),
      });
      await may(group, resource, name);
    }
    expect(await whoami(cluster, jane, headers)).toEqual({
      username: "bo",
      uid: "9",
      groups: ["a", "b,c", "system:authenticated"],
      extra: { "example.com/scope": ["read"] },
    });
  });

  test("of a ServiceAccount is granted in its namespace, and brings its groups", async () => {
    await may("", "serviceaccounts", "bot", namespace);
    const asBotIn = (home) =>
      whoami(cluster, jane, { "impersonate-user": `system:serviceaccount:${home}:bot` });
    expect(await asBotIn(namespace)).toMatchObject({
      groups: expect.arrayContaining([`system:serviceaccounts:${namespace}`]),
    });
    expect(await asBotIn("kube-system")).toBe(403);
  });

  test("leaves none of the caller's own rights, and needs a user", async () => {
    expect(
      (await cluster.request("GET", "/api/v1/pods", { headers: { "impersonate-user": "bo" } })).code,
    ).toBe(403);
    expect(await whoami(cluster, {}, { "impersonate-group": "a" })).toBe(400);
    expect(await whoami(cluster, NOBODY, { "impersonate-user": "admin" })).toBe(403);
  });
});
