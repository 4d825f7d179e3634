import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@reddwarf/client";
import { ConfigMaps, Pods, ResourceQuantities, ServiceAccounts } from "@reddwarf/core";
import { freePort, TestCluster, until } from "@reddwarf/testing";
import { openVolumes } from "../../src/volumes/provision";
import { quiet, shell } from "../test-node";

const named = (name) => ({ namespace: "default", name });
const node = { name: "node", address: "127.0.0.1", allocatable: ResourceQuantities.NONE };
const runtime = { name: "process", features: new Set(["processes"]) };

let cluster;
let agents = [];
beforeAll(async () => {
  cluster = await TestCluster.start();
  await cluster.client.create(ServiceAccounts, { metadata: named("default") });
});
afterEach(async () => {
  for (const { stop } of agents) stop();
  await agents[0].volumes.releaseAllBut(new Set());
  agents = [];
});
afterAll(() => cluster.stop());

async function startAgent(config = cluster.config) {
  const stopping = new AbortController();
  const { signal } = stopping;
  const api = connect(config, { source: { component: "test" }, logger: quiet, signal });
  const volumes = await openVolumes(
    { directory: cluster.directory, runtime, logger: quiet },
    { ...api, node },
  );
  const prepare = async (pod) => (await volumes.prepare(pod, signal)).mounts[0].source;
  agents.push({ api, volumes, prepare, stop: () => stopping.abort() });
  return agents.at(-1);
}

function createPod(name, ...sources) {
  return cluster.client.create(Pods, {
    metadata: named(name),
    spec: {
      automountServiceAccountToken: false,
      volumes: [
        { name: "v", projected: { sources } },
        { name: "unused", secret: { secretName: "none" } },
      ],
      containers: [shell("true", { volumeMounts: [{ name: "v", mountPath: "/v" }] })],
    },
  });
}

test("pods share a watch, which tells them when to try again, and ends with the last", async () => {
  const { api, volumes, prepare } = await startAgent();
  const feed = jest.spyOn(api.watchSet, "feed");
  const pods = await Promise.all(
    ["a", "b"].map((name) => createPod(name, { configMap: { name: "shared" } })),
  );
  const errors = await Promise.all(pods.map((pod) => prepare(pod).catch((error) => error)));
  expect(errors).toMatchObject(pods.map(() => ({ reason: "FailedMount", mended: expect.any(Promise) })));
  await cluster.client.create(ConfigMaps, { metadata: named("shared"), data: { key: "1" } });
  await Promise.all(errors.map(({ mended }) => mended));
  const [, path] = await Promise.all(pods.map(prepare));

  await volumes.release(pods[0].metadata.uid);
  await cluster.client.patch(ConfigMaps, named("shared"), { data: { key: "2" } });
  await until(() => readFileSync(join(path, "key"), "utf8") === "2");
  await volumes.release(pods[1].metadata.uid);
  expect(feed).toHaveBeenCalledTimes(1);
  await feed.mock.results[0].value;
});

test("a token is renewed before it expires, also after a renewal has failed", async () => {
  const { api, prepare } = await startAgent();
  const { transport } = api.client;
  const request = transport.request.bind(transport);
  // No server issues a token for less than ten minutes.
  const shortLived = async (...args) => ({ ...(await request(...args)), spec: { expirationSeconds: 0.2 } });
  jest
    .spyOn(transport, "request")
    .mockImplementationOnce(shortLived)
    .mockRejectedValueOnce(new Error("away"));
  const pod = await createPod("token", { serviceAccountToken: { path: "token", audience: "vault" } });
  const file = join(await prepare(pod), "token");
  const first = readFileSync(file, "utf8");
  await until(() => readFileSync(file, "utf8") !== first);
  const claims = JSON.parse(Buffer.from(readFileSync(file, "utf8").split(".")[1], "base64url").toString());
  expect(claims).toMatchObject({ aud: ["vault"], "kubernetes.io": { pod: { uid: pod.metadata.uid } } });
});

test("volumes are adopted as they are while the API server is away", async () => {
  await cluster.client.create(ConfigMaps, { metadata: named("kept"), data: { key: "1" } });
  const pod = await createPod(
    "kept",
    { configMap: { name: "kept", optional: true } },
    { serviceAccountToken: { path: "token" } },
  );
  const first = await startAgent();
  const path = await first.prepare(pod);
  const contents = () => ["key", "token"].map((name) => readFileSync(join(path, name), "utf8"));
  const before = contents();
  first.stop();

  const second = await startAgent({ ...cluster.config, server: `https://127.0.0.1:${await freePort()}` });
  expect(await second.prepare(pod)).toBe(path);
  expect(contents()).toEqual(before);
});
