import { aborted } from "@reddwarf/client";
import { blobOf, buildImage, buildLayer, describeWith, run, until } from "@reddwarf/testing";
import { connectTo } from "../../src/host/sockets";
import { Http } from "../../src/images/registry/http";
import { fakeRegistry, gatedRegistry } from "./fake-registry";
import { contentsOf, HASTY, imageOf, never, openStore } from "./fixtures";

const BASIC = `Basic ${Buffer.from("me:secret").toString("base64")}`;
const loginFor = ({ host }) => [{ scope: host, username: "me", password: "secret" }];
const logins = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))];

let image, layer, store, dataDir;
beforeEach(async () => {
  image = await imageOf(["a"]);
  layer = image.blobs[1];
  ({ store, dataDir } = await openStore());
});

describe("logins", () => {
  /** Each token is good for two requests, so a pull must renew it. */
  async function tokenRegistry() {
    let [token, uses] = [0, 0];
    const issuer = await fakeRegistry(image, ({ response }) => {
      uses = 0;
      response.end(JSON.stringify({ access_token: `t${++token}` }));
    });
    const challenge = { "www-authenticate": `Bearer realm="http://${issuer.host}/token",service="svc"` };
    const registry = await fakeRegistry(image, ({ headers, response, serve }) =>
      headers.authorization === `Bearer t${token}` && ++uses <= 2
        ? serve()
        : response.writeHead(401, challenge).end(),
    );
    return { issuer, registry };
  }

  test.each([false, true])("a token is fetched and renewed (with a password: %s)", async (hasLogin) => {
    const { issuer, registry } = await tokenRegistry();
    await store.ensure(registry.name, { credentials: hasLogin ? loginFor(registry) : [] }, never);
    expect(logins(registry)).toEqual([undefined, "Bearer t1", "Bearer t2"]);
    expect(logins(issuer)).toEqual([hasLogin ? BASIC : undefined]);
    expect(Object.fromEntries(issuer.requests[0].url.searchParams)).toEqual({
      service: "svc",
      scope: "repository:app:pull",
    });
  });

  test("an identity token is exchanged", async () => {
    const { issuer, registry } = await tokenRegistry();
    await store.ensure(
      registry.name,
      { credentials: [{ ...loginFor(registry)[0], identityToken: "a&b" }] },
      never,
    );
    const form = Object.fromEntries(new URLSearchParams(issuer.requests[0].body));
    expect(form).toMatchObject({ grant_type: "refresh_token", refresh_token: "a&b", service: "svc" });
  });

  const redirecting = (target) =>
    fakeRegistry(image, ({ isLayer, url, headers, response, serve }) => {
      if (headers.authorization !== BASIC) response.writeHead(401, { "www-authenticate": "Basic" }).end();
      else if (isLayer) response.writeHead(307, { location: `http://${target.host}${url.pathname}` }).end();
      else serve();
    });

  test("don't follow a redirect", async () => {
    const storage = await fakeRegistry(image);
    const registry = await redirecting(storage);
    await store.ensure(registry.name, { credentials: loginFor(registry) }, never);
    expect(logins(storage)).toEqual([undefined]);
  });

  test("aren't given to a host that asks after a redirect", async () => {
    const storage = await fakeRegistry(image, ({ url, response }) =>
      response.writeHead(401, { "www-authenticate": `Bearer realm="${url.origin}/token"` }).end(),
    );
    const registry = await redirecting(storage);
    await expect(store.ensure(registry.name, { credentials: loginFor(registry) }, never)).rejects.toThrow(
      "401",
    );
    expect(logins(storage)).toEqual([undefined]);
  });
});

test("plain HTTP is refused where it isn't allowed", async () => {
  const registry = await fakeRegistry(image);
  const send = (scheme) =>
    new Http(() => false).send(new URL(`${scheme}://${registry.host}`), { signal: never });
  await expect(send("http")).rejects.toThrow("is not HTTPS");
  await expect(send("https")).rejects.toThrow("does not speak TLS; see --insecure-registries");
  expect(registry.requests).toEqual([]);
});

describeWith(["openssl"], "TLS", () => {
  test.each([
    ["directly", undefined],
    ["through a dialler", connectTo],
  ])("%s, an unknown certificate is good enough only where plain HTTP would be", async (_, dial) => {
    const { store } = await openStore({ dial });
    const newKey = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout -";
    const { stdout: pem } = await run(["openssl", ...newKey.split(" ")]);
    const registry = await fakeRegistry(image, undefined, { key: pem, cert: pem });
    await expect(
      new Http(() => false, HASTY, dial).send(new URL(`https://${registry.host}`), { signal: never }),
    ).rejects.toThrow("certificate");
    expect((await store.ensure(registry.name, {}, never)).layers).toHaveLength(1);
  });
});

describe("mirrors", () => {
  const mirrorsOf = (registry, ...servers) =>
    servers.map(({ host }) => ({ registry, url: `http://${host}` }));

  test("serve Docker's short names", async () => {
    const mirror = await fakeRegistry(image);
    const { store } = await openStore({
      registryMirrors: mirrorsOf("docker.io", mirror),
      registryMirrorsOnly: true,
    });
    expect((await store.ensure("busybox", {}, never)).repoDigest).toBe(
      `docker.io/library/busybox@${image.manifest.digest}`,
    );
    expect(mirror.requests[0].url.href).toBe(
      `http://${mirror.host}/v2/library/busybox/manifests/latest?ns=docker.io`,
    );
  });

  test("that fail are passed over, and never see the registry's login", async () => {
    const locked = await fakeRegistry(image, ({ response }) =>
      response.writeHead(401, { "www-authenticate": "Basic" }).end(),
    );
    const corrupt = await fakeRegistry(image, ({ isLayer, response, serve }) =>
      isLayer ? response.end(Buffer.alloc(layer.bytes.length)) : serve(),
    );
    const origin = await fakeRegistry(image);
    const { store } = await openStore({ registryMirrors: mirrorsOf(origin.host, locked, corrupt) });
    await store.ensure(origin.name, { credentials: loginFor(origin) }, never);
    expect([corrupt, origin].map((server) => server.timesAsked(layer))).toEqual([1, 1]);
    expect(logins(locked)).toEqual([undefined]);
  });
});

describe("faults", () => {
  const sendPart = (response, bytes, then) =>
    response.writeHead(200, { "content-length": layer.bytes.length }).write(bytes, then);

  test.each([
    ["from where it was", true],
    ["from the start, if the server knows no ranges", false],
  ])("a cut download goes on %s", async (_, knowsRanges) => {
    let cut = () => {};
    const registry = await fakeRegistry(image, ({ isLayer, headers, response, serve }) => {
      if (!isLayer || (headers.range && knowsRanges)) serve();
      else if (headers.range) response.end(layer.bytes);
      else {
        cut = () => response.destroy();
        sendPart(response, layer.bytes.subarray(0, 20));
      }
    });
    await store.ensure(registry.name, { onProgress: ({ doneBytes }) => doneBytes === 20 && cut() }, never);
    expect(registry.requests.at(-1).headers.range).toBe("bytes=20-");
  });

  test("a busy registry is asked again", async () => {
    const codes = [429, 503];
    const registry = await fakeRegistry(image, ({ response, serve }) =>
      codes.length > 0 ? response.writeHead(codes.pop()).end() : serve(),
    );
    expect((await store.ensure(registry.name, {}, never)).id).toBe(image.blobs[0].digest);
  });

  test.each([
    ["wrong digest: expected sha256:", (response) => response.end(Buffer.alloc(layer.bytes.length))],
    ["has over the stated", (response) => response.end(Buffer.alloc(layer.bytes.length + 1))],
    [
      "was cut short",
      (response) => sendPart(response, layer.bytes.subarray(0, 20), () => response.destroy()),
    ],
    ["was cut short at 20 of", (response) => response.end(layer.bytes.subarray(0, 20))],
    ["answers 502 Bad Gateway", (response) => response.writeHead(502).end("<html>")],
    [
      "redirects over 10 times",
      (response) => response.writeHead(302, { location: `./${layer.digest}` }).end(),
    ],
  ])("a pull fails with %j, and leaves nothing", async (problem, answer) => {
    const twoLayers = buildImage([await buildLayer([{ name: "base" }]), layer]);
    const registry = await fakeRegistry(twoLayers, ({ part, response, serve }) =>
      part === layer ? answer(response) : serve(),
    );
    await expect(store.ensure(registry.name, {}, never)).rejects.toMatchObject({
      reason: "ErrImagePull",
      message: expect.stringContaining(problem),
    });
    expect(contentsOf(dataDir)).toEqual([]);
  });

  test.each([
    ["before its answer", () => {}],
    ["in a download", (response) => sendPart(response, "x")],
  ])("a registry that stalls %s is given up", async (_, answer) => {
    const registry = await fakeRegistry(image, ({ response }) => answer(response));
    const { store } = await openStore({ patience: { ...HASTY, stallMs: 50 } });
    await expect(store.ensure(registry.name, {}, never)).rejects.toThrow("sent nothing for 0.05 s");
  });

  test.each([
    ["connects", connectTo],
    ["never connects", (host, port, signal) => aborted(signal).then(() => signal.throwIfAborted())],
  ])("a silent registry is given up behind a dialler that %s", async (_, dial) => {
    const registry = await fakeRegistry(image, () => {});
    const { store } = await openStore({ dial, patience: { ...HASTY, stallMs: 50 } });
    await expect(store.ensure(registry.name, {}, never)).rejects.toThrow("sent nothing for 0.05 s");
  });

  test("a manifest or configuration must have its digest", async () => {
    for (const forged of [image.manifest, image.blobs[0]]) {
      const registry = await fakeRegistry(image, ({ part, response, serve }) =>
        part === forged ? response.end(`${part.bytes} `) : serve(),
      );
      await expect(store.ensure(`${registry.host}/app@${image.manifest.digest}`, {}, never)).rejects.toThrow(
        `wrong digest: expected ${forged.digest}`,
      );
    }
  });

  test.each([
    ["not valid JSON", () => Buffer.from("<html>")],
    ["document of over 8 MiB", () => Buffer.alloc(9 * 2 ** 20)],
    ["schema 1", () => ({ schemaVersion: 1 })],
    ["no container image", () => ({ config: { mediaType: "application/vnd.cncf.helm.config.v1+json" } })],
    ["expected a digest", () => ({ config: { size: 1, digest: "sha256:../../x" } })],
    ["has 0 layers, but its configuration 1", (good) => ({ ...good, layers: [] })],
    ["--max-image-size", (good) => ({ ...good, layers: [{ digest: layer.digest, size: 2 ** 40 }] })],
  ])("a manifest is refused with %j", async (problem, change) => {
    const registry = await fakeRegistry({
      ...image,
      manifest: blobOf("", change(JSON.parse(image.manifest.bytes))),
    });
    await expect(store.ensure(registry.name, {}, never)).rejects.toThrow(problem);
    expect(registry.timesAsked(layer)).toBe(0);
  });
});

describe("sharing", () => {
  test("an unchanged tag costs one HEAD request", async () => {
    const registry = await fakeRegistry(image);
    const first = await store.ensure(registry.name, {}, never);
    registry.requests.length = 0;
    expect(await store.ensure(registry.name, { policy: "Always" }, never)).toEqual(first);
    expect(registry.requests.map(({ method }) => method)).toEqual(["HEAD"]);
  });

  /** Resolves once the pull has got as far as its layers. */
  async function startPull(name, signal = never) {
    const onProgress = jest.fn();
    const pulled = store.ensure(name, { onProgress }, signal);
    await until(() => onProgress.mock.calls.length > 0);
    return { pulled };
  }

  test("one caller's abort doesn't fail another's pull of the image", async () => {
    const registry = await gatedRegistry(image);
    const [leaver, onPull] = [new AbortController(), jest.fn()];
    const first = await startPull(registry.name, leaver.signal);
    const second = store.ensure(registry.name, { onPull }, never);
    await until(() => onPull.mock.calls.length > 0);
    leaver.abort(new Error("pod deleted"));
    await expect(first.pulled).rejects.toThrow(/^pod deleted$/);
    registry.open();
    expect((await second).layers).toHaveLength(1);
    expect([image.manifest, layer].map(registry.timesAsked)).toEqual([1, 1]);
  });

  test("two images fetch a common layer once", async () => {
    const [one, two] = [await gatedRegistry(image), await fakeRegistry(await imageOf(["a"], ["b"]))];
    const pulls = [await startPull(one.name), await startPull(two.name)];
    one.open();
    const [base, derived] = await Promise.all(pulls.map(({ pulled }) => pulled));
    expect(derived.layers[0]).toBe(base.layers[0]);
    expect(two.requests.filter(({ part }) => part.digest === layer.digest)).toEqual([]);
  });

  test("a common layer that fails in one registry comes from the other", async () => {
    let refuse;
    const broken = await fakeRegistry(image, ({ isLayer, response, serve }) =>
      isLayer ? (refuse = () => response.writeHead(403).end()) : serve(),
    );
    const [first, second] = [await startPull(broken.name), await startPull((await fakeRegistry(image)).name)];
    (await until(() => refuse ?? false))();
    await expect(first.pulled).rejects.toThrow("403");
    expect((await second.pulled).layers).toHaveLength(1);
  });

  test("the last caller's abort stops the pull, and leaves nothing", async () => {
    const registry = await gatedRegistry(await imageOf(["a"], ["b"], ["c"], ["d"], ["e"]));
    const leaver = new AbortController();
    const { pulled } = await startPull(registry.name, leaver.signal);
    await until(() => registry.requests.length === 5);
    leaver.abort(new Error("pod deleted"));
    await expect(pulled).rejects.toThrow("pod deleted");
    expect(contentsOf(dataDir)).toEqual([]);
    expect(registry.requests).toHaveLength(5);
  });
});
