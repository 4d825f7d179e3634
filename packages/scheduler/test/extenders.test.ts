import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SchedulingClasses } from "@reddwarf/client";
import {
  BIND_COMPLETED_ANNOTATION,
  findCondition,
  Leases,
  Namespaces,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  PriorityClasses,
  Services,
} from "@reddwarf/core";
import { createKeyPair } from "@reddwarf/daemon";
import { built, freePort, REPOSITORY, TestCluster, until } from "@reddwarf/testing";
import yaml from "yaml";
import { CLASS_ANNOTATION } from "../src/classes/annotation";
import { aNode, aPod } from "./fixtures";
import { HANG, startExtender, writeConfiguration } from "./test-extender";

const EXAMPLE = join(REPOSITORY, "examples/storage-locality");
const TIMEOUT_S = 2;
const passAll = (_verb, { NodeNames }) => ({ NodeNames });

let examplePort, cluster, client, namespace, healthPort, schedulerFlags, scheduler;
const extenders = {};

beforeAll(async () => {
  cluster = await TestCluster.start();
  ({ client } = cluster);
  const authority = await createKeyPair({ commonName: "ca", usage: "authority", lifetimeDays: 1 });
  const issue = (usage, hosts) =>
    createKeyPair({ commonName: usage, usage, hosts, lifetimeDays: 1 }, authority);
  const [server, own] = [await issue("server", ["secure.default.svc"]), await issue("client")];
  for (const name of ["required", "ignorable", "patient", "binder"]) extenders[name] = await startExtender();
  extenders.secure = await startExtender(undefined, { ...server, ca: authority.cert, requestCert: true });
  extenders.secure.url = `https://secure.default.svc:${extenders.secure.port}/v1`;
  const quick = { filterVerb: "filter", nodeCacheCapable: true, httpTimeout: `${TIMEOUT_S}s` };
  const settings = {
    required: quick,
    ignorable: { ...quick, ignorable: true },
    patient: { ...quick, httpTimeout: "1h", preemptVerb: "preempt" },
    binder: { bindVerb: "bind", httpTimeout: "500ms" },
    secure: {
      filterVerb: "filter",
      tlsConfig: { caData: btoa(authority.cert), certData: btoa(own.cert), keyData: btoa(own.key) },
    },
  };
  examplePort = String(await freePort());
  const readExample = (file) => readFileSync(join(EXAMPLE, file), "utf8").replaceAll("8099", examplePort);
  const [example] = yaml.parse(readExample("scheduler.yaml")).extenders;
  const all = [
    example,
    ...Object.entries(extenders).map(([name, { url }]) => ({ urlPrefix: url, ...settings[name] })),
  ];
  for (const [name, { url }] of Object.entries(extenders)) await addClass(name, { extenders: [url] });
  await client.create(SchedulingClasses, yaml.parseAllDocuments(readExample("extender.yaml"))[0].toJS());
  healthPort = await freePort();
  schedulerFlags = ["--config", writeConfiguration(cluster.directory, { extenders: all })];
  const access = ["--kubeconfig", join(cluster.directory, "scheduler.kubeconfig")];
  scheduler = cluster.spawn([
    ...built("scheduler"),
    ...access,
    ...schedulerFlags,
    `--health-port=${healthPort}`,
  ]);
  await scheduler.printed(/scheduling pods/);
});
beforeEach(async () => {
  namespace = await cluster.createNamespace();
  for (const extender of Object.values(extenders)) Object.assign(extender, { answer: passAll, calls: [] });
});
afterAll(async () => {
  for (const extender of Object.values(extenders)) extender.stop();
  await cluster.stop();
});

const named = (suffix) => `${namespace}-${suffix}`;
const addClass = (name, spec) => client.apply(SchedulingClasses, { metadata: { name }, spec });
const addNode = (suffix, { labels, ...fields } = {}) =>
  client.create(Nodes, aNode({ name: named(suffix), labels: { test: namespace, ...labels }, ...fields }));
function addPod(name, className, fields) {
  const pod = aPod({ name, namespace, nodeSelector: { test: namespace }, ...fields });
  if (className !== undefined) pod.metadata.annotations = { [CLASS_ANNOTATION]: className };
  return client.create(Pods, pod);
}
const getPod = (name) => client.get(Pods, { namespace, name });
const nodeOf = (name) => until(async () => (await getPod(name)).spec.nodeName ?? null);
const waitsWith = (name, text) =>
  until(async () =>
    expect(findCondition((await getPod(name)).status.conditions, "PodScheduled")?.message).toContain(text),
  );
const metric = async (name, { url }) => {
  const text = await (await fetch(`http://127.0.0.1:${healthPort}/metrics`)).text();
  return Number.parseInt(text.split(`reddwarf_scheduler_extender_${name}{extender="${url}"} `)[1]);
};
/** Nodes and pods come through different watches, and a pod that fits nowhere tells how many nodes are known. */
async function nodesSeen() {
  await addPod("scout", "", { nodeSelector: { no: "such" } });
  await waitsWith("scout", `0/${(await client.list(Nodes)).items.length} nodes`);
}

/** An endpoint can't be on loopback, so these Services lead there by name. */
const serve = (namespace, name) =>
  client.create(Services, {
    metadata: { namespace, name },
    spec: { type: "ExternalName", externalName: "127.0.0.1" },
  });

describe("a class", () => {
  test("that is missing leaves the pod Pending, until it appears and then changes to fit", async () => {
    await addNode("a", { labels: { disk: "fast" }, taints: [{ key: "own", effect: "NoSchedule" }] });
    await addPod("pod", namespace);
    await waitsWith("pod", `SchedulingClass "${namespace}" not found`);
    await addClass(namespace, { nodeSelector: { disk: "slow" }, tolerations: [{ operator: "Exists" }] });
    await waitsWith("pod", "didn't match Pod's node affinity/selector");
    await addClass(namespace, { nodeSelector: { disk: "fast" }, tolerations: [{ operator: "Exists" }] });
    expect(await nodeOf("pod")).toBe(named("a"));
  });

  test("comes from the namespace, unless the pod declines it", async () => {
    await addNode("a");
    await addPod("before", undefined, { nodeSelector: { no: "such" } });
    await client.patch(
      Namespaces,
      { name: namespace },
      { metadata: { annotations: { [CLASS_ANNOTATION]: "x" } } },
    );
    await waitsWith("before", 'SchedulingClass "x" not found');
    await addPod("declining", "");
    expect(await nodeOf("declining")).toBe(named("a"));
  });

  test("repels other pods from a bound one", async () => {
    const term = { topologyKey: "test", labelSelector: { matchLabels: { noisy: "yes" } } };
    await addClass(namespace, {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    });
    await addNode("a");
    await addPod("quiet", namespace);
    await nodeOf("quiet");
    await addPod("noisy", undefined, { labels: { noisy: "yes" } });
    await waitsWith("noisy", "existing pods anti-affinity");
    await addClass(namespace, {});
    expect(await nodeOf("noisy")).toBe(named("a"));
  });

  const requiring = (expression) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchExpressions: [expression] }],
        },
      },
    },
  });
  test.each([
    [requiring({ key: "a", operator: "Near" }), /operator/],
    [requiring({ key: "a", operator: "In" }), /need some/],
    [requiring({ key: "a b", operator: "Exists" }), /key/],
    [{ tolerations: [{ key: "a", effect: "NoExecute" }] }, /belongs in the pod/],
    [
      { topologySpreadConstraints: [{ topologyKey: "a", maxSkew: 0, whenUnsatisfiable: "DoNotSchedule" }] },
      /maxSkew/,
    ],
  ])("that is malformed is refused: %j", async (spec, cause) => {
    await expect(addClass(namespace, spec)).rejects.toThrow(cause);
  });
});

test("a pod with a class and a claim lands on the node that holds its replica, by way of the example", async () => {
  const replicas = join(cluster.directory, "replicas.json");
  writeFileSync(replicas, JSON.stringify({ [`${namespace}/data`]: [named("d"), named("c"), named("b")] }));
  await cluster
    .spawn([process.execPath, join(EXAMPLE, "extender.mjs"), replicas, examplePort, "127.0.0.1"])
    .printed(/listening/);
  await serve("kube-system", "storage-locality");
  const { spec } = await client.get(SchedulingClasses, { name: "near-data" });
  await addClass(namespace, { ...spec, nodeSelector: { disk: "fast" } });
  for (const suffix of "abc") await addNode(suffix, { labels: { disk: "fast" } });
  await addNode("d");
  const [accessModes, storage] = [["ReadWriteMany"], { storage: "1Gi" }];
  await client.create(PersistentVolumes, {
    metadata: { name: namespace },
    spec: { accessModes, capacity: storage, csi: { driver: "example.com", volumeHandle: "data" } },
  });
  await client.create(PersistentVolumeClaims, {
    metadata: { namespace, name: "data", annotations: { [BIND_COMPLETED_ANNOTATION]: "yes" } },
    spec: { accessModes, resources: { requests: storage }, volumeName: namespace },
  });
  await nodesSeen();
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];

  await addPod("first", namespace, { volumes });
  const primary = await nodeOf("first");
  expect([named("b"), named("c")]).toContain(primary);
  // The primary wins, although it now has more pods than the other holder.
  writeFileSync(replicas, JSON.stringify({ [`${namespace}/data`]: [primary, named("b"), named("c")] }));
  await addPod("second", namespace, { volumes });
  expect(await nodeOf("second")).toBe(primary);
});

test("200 pods behind a hung ignorable extender are bound after one round of time-outs, and it is taken back", async () => {
  const { ignorable } = extenders;
  ignorable.answer = () => HANG;
  await addNode("a", { room: { pods: "500" } });
  await Promise.all(Array.from({ length: 200 }, (_, index) => addPod(`pod-${index}`, "ignorable")));
  await until(
    async () => (await client.list(Pods, { namespace, fieldSelector: "spec.nodeName=" })).items.length === 0,
  );
  // 16 at once, two in the places of the first to fail, and on a slow machine a trial or two.
  expect(ignorable.calls.length).toBeLessThanOrEqual(22);
  expect(await metric("failures_total", ignorable)).toBeGreaterThanOrEqual(3);

  ignorable.answer = () => ({ NodeNames: [] });
  await until(async () => (await metric("circuit_open", ignorable)) === 0);
  await addPod("later", "ignorable");
  await waitsWith("later", `1 node(s) were refused by the extender ${ignorable.url}`);
});

test("a pod that waits for an answer holds up no other, and its choice is checked again", async () => {
  const { patient } = extenders;
  let answer;
  patient.answer = () => new Promise((resolve) => (answer = resolve));
  await addNode("a");
  await addPod("waiting", "patient", { requests: { cpu: "3" } });
  await until(() => patient.calls.length > 0);
  await addPod("other", undefined, { requests: { cpu: "3" } });
  expect(await nodeOf("other")).toBe(named("a"));
  answer({ NodeNames: [named("a")] });
  await waitsWith("waiting", "Insufficient cpu");
  expect(patient.calls.map(({ body }) => body.Pod.metadata.name)).toEqual(["waiting"]);
});

test.each([
  ["hangs", () => HANG, `no answer within ${TIMEOUT_S} s`],
  ["answers no JSON", () => "<html>", "not JSON"],
  ["answers nonsense", () => ({ NodeNames: 7 }), "where a list belongs"],
  ["answers too much", () => " ".repeat(5 * 2 ** 20), "too large"],
  [
    "answers a node that it wasn't offered",
    () => ({ NodeNames: ["other"] }),
    '"other", which it was not offered',
  ],
  ["answers an error", () => ({ error: "no such pool" }), "failed: no such pool"],
  [
    "rejects all nodes",
    (_verb, { NodeNames: [node] }) => ({ failedNodes: { [node]: "too hot" } }),
    "1 too hot",
  ],
])(
  "a required extender that %s leaves the pod Pending with the reason, until it relents",
  async (_name, answer, reason) => {
    const { required } = extenders;
    required.answer = (...call) =>
      required.calls.length === 1 ? answer(...call) : relenting.then(() => passAll(...call));
    let relent;
    const relenting = new Promise((resolve) => (relent = resolve));
    await addNode("a");
    await addPod("pod", "required");
    await waitsWith("pod", reason);
    relent();
    expect(await nodeOf("pod")).toBe(named("a"));
  },
);

test("one that binds and never answers is not asked again", async () => {
  const { binder } = extenders;
  binder.answer = async (_verb, { PodName: name, Node }) => {
    const body = { apiVersion: "v1", kind: "Binding", metadata: { name }, target: { name: Node } };
    await cluster.request("POST", `/api/v1/namespaces/${namespace}/pods/${name}/binding`, { body });
    return name === "late" ? HANG : {};
  };
  await addNode("a");
  await addPod("late", "binder");
  await until(async () => (await metric("failures_total", binder)) > 0);
  await addPod("next", "binder");
  expect([await nodeOf("late"), await nodeOf("next")]).toEqual([named("a"), named("a")]);
  expect(binder.calls.map(({ body }) => body.PodName)).toEqual(["late", "next"]);
});

test("preemption keeps to the class's nodes, and among those to what the extender allows", async () => {
  const { patient } = extenders;
  patient.answer = (verb, body) => {
    if (verb === "filter") return passAll(verb, body);
    return { NodeNameToMetaVictims: { [named("c")]: body.NodeNameToMetaVictims[named("c")] } };
  };
  await client.create(PriorityClasses, { metadata: { name: namespace }, value: 10 });
  await addClass(namespace, { nodeSelector: { disk: "fast" }, extenders: [patient.url] });
  const full = { requests: { cpu: "4" }, terminationGracePeriodSeconds: 0 };
  for (const suffix of "abc") {
    await addNode(suffix, { labels: suffix === "a" ? {} : { disk: "fast" } });
    await addPod(suffix, undefined, { ...full, nodeName: named(suffix) });
  }
  await nodesSeen();
  await addPod("urgent", namespace, { ...full, priorityClassName: namespace });
  expect(await nodeOf("urgent")).toBe(named("c"));
  expect(Object.keys(patient.calls[0].body.NodeNameToMetaVictims)).toEqual([named("b"), named("c")]);
  const { items } = await client.list(Pods, { namespace });
  expect(items.map(({ metadata }) => metadata.name)).toEqual(["a", "b", "scout", "urgent"]);
});

test("a Service is reached under its own name, with whole objects", async () => {
  const { secure } = extenders;
  secure.answer = (_verb, { Nodes }) => ({ Nodes });
  const node = await addNode("a");
  const pod = await addPod("pod", "secure");
  await waitsWith("pod", "there is no Service default/secure");
  await serve("default", "secure");
  await nodeOf("pod");
  const [{ body, path, servername, headers }] = secure.calls;
  expect([path, servername, headers.host]).toEqual([
    "/v1/filter",
    "secure.default.svc",
    `secure.default.svc:${secure.port}`,
  ]);
  expect([body.Pod.spec, body.Nodes.items[0].status]).toEqual([pod.spec, node.status]);
});

test("a second scheduler stands by behind the lease of kube-scheduler, and takes over", async () => {
  const holder = async () =>
    (await client.get(Leases, { namespace: "kube-system", name: "kube-scheduler" })).spec.holderIdentity;
  const first = await holder();
  const second = await cluster.startDaemon("scheduler", schedulerFlags);
  expect([await holder(), second.stderr]).toEqual([first, expect.stringContaining("standing by")]);
  await scheduler.stop();
  await addNode("a");
  await addPod("pod");
  await nodeOf("pod");
  expect(await holder()).not.toBe(first);
});
