import {
  BIND_COMPLETED_ANNOTATION,
  Events,
  findCondition,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  PriorityClasses,
  SELECTED_NODE_ANNOTATION,
  StorageClasses,
} from "@reddwarf/core";
import { TestCluster, until } from "@reddwarf/testing";
import { aNode, aPod } from "./fixtures";

let cluster, scheduler, namespace;
beforeAll(async () => {
  cluster = await TestCluster.start();
  scheduler = await cluster.startDaemon("scheduler");
});
beforeEach(async () => {
  namespace = await cluster.createNamespace();
});
afterAll(() => cluster.stop());

// Each test's pods select its own nodes, which are labelled with its namespace.
const addNode = (suffix, fields) =>
  cluster.client.create(
    Nodes,
    aNode({ name: `${namespace}-${suffix}`, labels: { test: namespace }, ...fields }),
  );
const addPod = (name, fields) =>
  cluster.client.create(Pods, aPod({ name, namespace, nodeSelector: { test: namespace }, ...fields }));
const addPods = (prefix, count, fields) =>
  Promise.all(Array.from({ length: count }, (_, index) => addPod(`${prefix}-${index}`, fields)));
const getPod = (name) => cluster.client.get(Pods, { namespace, name });
const scheduled = (pod) => findCondition(pod.status.conditions, "PodScheduled");
const nodeOf = (name) => until(async () => (await getPod(name)).spec.nodeName ?? null);

/** The bound pods, once every other has been told that it must wait. */
const settled = () =>
  until(async () => {
    const { items } = await cluster.client.list(Pods, { namespace });
    return items.every(scheduled) && items.filter((pod) => pod.spec.nodeName);
  });

const eventOf = (name, reason) =>
  until(async () => {
    const { items } = await cluster.client.list(Events, { namespace });
    return items.find((event) => event.involvedObject.name === name && event.reason === reason) ?? null;
  });

describe("of 30 pods of 32Gi, a node of 70Gi gets exactly two", () => {
  const requests = { memory: "32Gi" };
  beforeEach(() => addNode("large", { room: { memory: "70Gi" } }));

  test.each([
    ["at once", { requests }],
    [
      "with the request on an init container",
      { initContainers: [{ name: "init", image: "x", resources: { requests } }] },
    ],
  ])("%s", async (_name, fields) => {
    await addPods("pod", 30, fields);
    expect(await settled()).toHaveLength(2);
  });

  test("with a restart midway", async () => {
    await addPod("first", { requests });
    await nodeOf("first");
    await Promise.all([addPods("during", 14, { requests }), scheduler.stop("SIGKILL")]);
    await addPods("after", 15, { requests });
    scheduler = await cluster.startDaemon("scheduler");
    expect(await settled()).toHaveLength(2);
  });
});

test("a pod says why it waits, keeps that up to date, and is bound when its node appears", async () => {
  await addNode("a", { brands: "reddwarf,sparse" });
  await addPod("vm", { brand: "kvm" });
  const why = expect.stringMatching(/wants brand "kvm"; brands on offer: reddwarf, sparse/);
  await until(async () => {
    expect(scheduled(await getPod("vm"))).toMatchObject({
      status: "False",
      reason: "Unschedulable",
      message: why,
    });
  });
  expect(await eventOf("vm", "FailedScheduling")).toMatchObject({
    type: "Warning",
    message: expect.stringContaining('"kvm"'),
  });

  await addNode("b", { brands: "pkgsrc" });
  await until(async () =>
    expect(scheduled(await getPod("vm")).message).toContain("pkgsrc, reddwarf, sparse"),
  );

  await addNode("c", { brands: "kvm" });
  expect(await nodeOf("vm")).toBe(`${namespace}-c`);
  expect((await eventOf("vm", "Scheduled")).message).toBe(
    `Successfully assigned ${namespace}/vm to ${namespace}-c`,
  );
  expect(scheduled(await getPod("vm")).status).toBe("True");
});

test("a finished pod's room goes to the next", async () => {
  await addNode("a", { room: { pods: "1" } });
  await addPods("job", 2);
  const [first] = await settled();
  await cluster.client.patch(
    Pods,
    first.metadata,
    { status: { phase: "Succeeded" } },
    { subresource: "status" },
  );
  await until(async () => expect(await settled()).toHaveLength(2));
});

test("pods spread evenly over like nodes", async () => {
  await Promise.all(["a", "b", "c"].map((suffix) => addNode(suffix)));
  // Nodes and pods come over separate watches, so make sure that the scheduler has seen all three.
  for (const suffix of ["a", "b", "c"]) {
    const matchFields = [{ key: "metadata.name", operator: "In", values: [`${namespace}-${suffix}`] }];
    const required = { nodeSelectorTerms: [{ matchFields }] };
    await addPod(suffix, {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } },
    });
    await nodeOf(suffix);
  }
  await addPods("web", 27);
  const nodes = (await settled()).map((pod) => pod.spec.nodeName);
  expect([...new Set(nodes)].map((node) => nodes.filter((other) => other === node).length)).toEqual([
    10, 10, 10,
  ]);
});

test("a pod of higher priority marks and deletes its victim, and follows it onto the node", async () => {
  await addNode("a", { room: { pods: "1" } });
  await cluster.client.create(PriorityClasses, { metadata: { name: "urgent" }, value: 100 });
  await addPod("low");
  await nodeOf("low");
  await addPod("high", { priorityClassName: "urgent" });
  await eventOf("low", "Preempted");
  const { metadata, status } = await getPod("low");
  expect(metadata.deletionTimestamp).toBeDefined();
  expect(findCondition(status.conditions, "DisruptionTarget").reason).toBe("PreemptionByScheduler");
  await until(async () => expect((await getPod("high")).status.nominatedNodeName).toBe(`${namespace}-a`));
  await cluster.client.delete(Pods, metadata, { gracePeriodSeconds: 0 });
  expect(await nodeOf("high")).toBe(`${namespace}-a`);
});

test("it reserves a volume for one claim, names a node for another, and binds the pod after both", async () => {
  const { client } = cluster;
  await addNode("a");
  const volumeBindingMode = "WaitForFirstConsumer";
  await client.create(StorageClasses, {
    metadata: { name: "late" },
    provisioner: "test.io/disks",
    volumeBindingMode,
  });
  const common = { storageClassName: "late", accessModes: ["ReadWriteOnce"] };
  const addVolume = (name, storage) =>
    client.create(PersistentVolumes, {
      metadata: { name },
      spec: { ...common, capacity: { storage }, hostPath: { path: "/data" } },
    });
  await client.updateStatus(PersistentVolumes, {
    ...(await addVolume("small", "1Gi")),
    status: { phase: "Available" },
  });
  const sizes = { small: "1Gi", large: "9Gi" };
  for (const [name, storage] of Object.entries(sizes)) {
    await client.create(PersistentVolumeClaims, {
      metadata: { namespace, name },
      spec: { ...common, resources: { requests: { storage } } },
    });
  }
  await addPod("db", {
    volumes: Object.keys(sizes).map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
  });
  await until(async () => {
    expect((await client.get(PersistentVolumes, { name: "small" })).spec.claimRef).toMatchObject({
      namespace,
      name: "small",
    });
    const { metadata } = await client.get(PersistentVolumeClaims, { namespace, name: "large" });
    expect(metadata.annotations[SELECTED_NODE_ANNOTATION]).toBe(`${namespace}-a`);
  });
  expect((await getPod("db")).spec.nodeName).toBeUndefined();

  await addVolume("large", "9Gi");
  for (const name of Object.keys(sizes)) {
    const bound = {
      metadata: { annotations: { [BIND_COMPLETED_ANNOTATION]: "yes" } },
      spec: { volumeName: name },
    };
    await client.patch(PersistentVolumeClaims, { namespace, name }, bound);
  }
  expect(await nodeOf("db")).toBe(`${namespace}-a`);
});

test("a second scheduler binds the pods that name it, with its own default brand", async () => {
  await addNode("a", { brands: "reddwarf" });
  await addNode("b", { brands: "lx" });
  await addPod("theirs", { schedulerName: "second" });
  const second = await cluster.startDaemon("scheduler", [
    "--scheduler-name",
    "second",
    "--default-brand",
    "lx",
  ]);
  expect(await nodeOf("theirs")).toBe(`${namespace}-b`);
  expect((await second.stop()).code).toBe(0);
});

test("an lx pod runs on the agent that offers lx, and a bhyve pod once a third offers that", async () => {
  const startAgent = (name, brands) =>
    cluster.startAgent(name, [
      "--runtime",
      "simulated",
      "--supported-brands",
      brands,
      "--node-labels",
      `test=${namespace}`,
    ]);
  const runsOn = (name) =>
    until(async () => {
      const { spec, status } = await getPod(name);
      return status.phase === "Running" && spec.nodeName;
    });
  await Promise.all([
    cluster.startDaemon("controller"),
    startAgent("first", "reddwarf"),
    startAgent("second", "reddwarf,lx"),
  ]);

  await Promise.all([addPod("linux", { brand: "lx" }), addPod("vm", { brand: "bhyve" })]);
  expect(await runsOn("linux")).toBe("second");
  await until(async () =>
    expect(scheduled(await getPod("vm")).message).toMatch(/"bhyve"; .* lx, .*reddwarf/),
  );

  await startAgent("third", "bhyve");
  expect(await runsOn("vm")).toBe("third");
});

test("it carries on after the API server is killed", async () => {
  await addNode("a");
  await cluster.apiserver.stop("SIGKILL");
  cluster.apiserver = await cluster.startApiserver();
  // The test's own connections died with the server.
  await until(() => addPod("later"));
  expect(await nodeOf("later")).toBe(`${namespace}-a`);
});
