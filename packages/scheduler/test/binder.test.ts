import { Client } from "@reddwarf/client";
import { Pods, StatusError } from "@reddwarf/core";
import { TestCluster } from "@reddwarf/testing";
import { Binder, offersBatches } from "../src/binder";
import { aPod } from "./fixtures";

let cluster;
const clients = [];
beforeAll(async () => {
  cluster = await TestCluster.start();
});
afterAll(async () => {
  for (const client of clients) client.close();
  await cluster.stop();
});

/** A client whose requests pass through `meddle`, which may send them on, and a list of its POSTs. */
function meddledWith(meddle = (send) => send()) {
  const client = new Client(cluster.config);
  const request = client.transport.request.bind(client.transport);
  const posts = [];
  client.transport.request = async (method, path, body) => {
    if (method === "POST") posts.push(path.split("/").at(-1));
    return meddle(() => request(method, path, body), method, path);
  };
  clients.push(client);
  return { client, posts };
}

function aBinder(inBatches, meddle) {
  const { client, posts } = meddledWith(meddle);
  const context = { client, logger: { warn() {} }, signal: new AbortController().signal };
  return { binder: new Binder(context, inBatches), posts };
}

async function createPods(count) {
  const namespace = await cluster.createNamespace();
  const create = (_, index) => cluster.client.create(Pods, aPod({ name: `p${index}`, namespace }));
  return Promise.all(Array.from({ length: count }, create));
}

const nodeOf = async (pod) => (await cluster.client.get(Pods, pod.metadata)).spec.nodeName;
const noSuchPath = () => Promise.reject(new StatusError(404, "NotFound", "no such path"));

test("batches are used only where discovery lists them", async () => {
  expect(await offersBatches(cluster.client)).toBe(true);
  expect(await offersBatches(meddledWith(noSuchPath).client)).toBe(false);
  expect(await offersBatches(meddledWith(() => ({ resources: [{ name: "others" }] })).client)).toBe(false);
});

describe.each([
  { way: "in batches", inBatches: true, requests: ["bindingbatches"] },
  { way: "one by one", inBatches: false, requests: ["binding", "binding", "binding"] },
])("binding $way", ({ inBatches, requests }) => {
  test("each pod gets its own outcome, and a successor of the same name is left alone", async () => {
    const pods = await createPods(3);
    const { binder, posts } = aBinder(inBatches);
    await cluster.client.delete(Pods, pods[1].metadata);
    await cluster.client.create(Pods, aPod({ name: "p1", namespace: pods[1].metadata.namespace }));
    const outcomes = await Promise.all(
      ["a", "b", "no name"].map((node, index) => binder.bind(pods[index], node)),
    );
    expect(outcomes).toEqual([
      { kind: "bound" },
      { kind: "overtaken" },
      { kind: "failed", cause: expect.stringContaining("target.name") },
    ]);
    expect(await Promise.all(pods.map(nodeOf))).toEqual(["a", undefined, undefined]);
    expect(posts).toEqual(requests);
  });

  test.each([
    { lost: "answer", isSent: true, kind: "overtaken" },
    { lost: "request", isSent: false, kind: "failed" },
  ])("a lost $lost is told apart by asking, until the server answers", async ({ isSent, kind }) => {
    const [pod] = await createPods(1);
    let failures = 2;
    const { binder } = aBinder(inBatches, async (send) => {
      if (failures-- <= 0) return send();
      if (isSent) await send();
      throw new Error("socket hang up");
    });
    expect(await binder.bind(pod, "a")).toMatchObject({ kind });
  });
});

test("when batches are refused, their pods are bound one by one", async () => {
  const pods = await createPods(2);
  const { binder, posts } = aBinder(true, (send, _method, path) =>
    path.endsWith("batches") ? noSuchPath() : send(),
  );
  await Promise.all(pods.map((pod) => binder.bind(pod, "a")));
  expect(await Promise.all(pods.map(nodeOf))).toEqual(["a", "a"]);
  expect(posts).toEqual(["bindingbatches", "binding", "binding"]);
});
