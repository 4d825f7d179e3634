import { join } from "node:path";
import { type Client, loadKubeconfig } from "@reddwarf/client";
import {
  ConfigMaps,
  EndpointSlices,
  Events,
  Leases,
  LOCAL_PROVISIONER,
  localVolumeFor,
  NODE_LEASE_NAMESPACE,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  Secrets,
  SELECTED_NODE_ANNOTATION,
  ServiceAccounts,
  Services,
  STORAGE_PROVISIONER_ANNOTATION,
  StorageClasses,
} from "@reddwarf/core";
import { RawWatch, TestCluster } from "@reddwarf/testing";
import { certified, clientPool, createPod, outcome } from "./fixture";

const clientOf = clientPool();
const namespace = "apps";
const ref = (name: string) => ({ namespace, name });
const named = (name: string) => ({ namespace, fieldSelector: `metadata.name=${name}` });
const lease = (name: string, where = NODE_LEASE_NAMESPACE) => ({ namespace: where, name });
const status = { subresource: "status" };
const uids = {};

let cluster: TestCluster;
let config;
let node: Client;

beforeAll(async () => {
  cluster = await TestCluster.start();
  const { client } = cluster;
  await cluster.request("POST", "/api/v1/namespaces", { body: { metadata: { name: namespace } } });
  for (const name of ["mounted", "projected", "env", "env-from", "pull", "theirs", "passing"])
    await Promise.all(
      [Secrets, ConfigMaps].map((resource) => client.create(resource, { metadata: ref(name) })),
    );
  for (const name of ["ours", "theirs"]) await client.create(ServiceAccounts, { metadata: ref(name) });
  const from = (name) => ({ name, key: "k" });
  const container = {
    name: "init",
    image: "a",
    env: [
      { name: "A", valueFrom: { secretKeyRef: from("env") } },
      { name: "B", valueFrom: { configMapKeyRef: from("env") } },
    ],
    envFrom: [{ secretRef: { name: "env-from" } }, { configMapRef: { name: "env-from" } }],
  };
  const sources = [
    { secret: { name: "projected" } },
    { configMap: { name: "projected" } },
    { serviceAccountToken: { path: "api" } },
    { serviceAccountToken: { path: "vault", audience: "vault" } },
  ];
  const pods = await Promise.all([
    createPod(cluster, namespace, "ours", {
      nodeName: "a",
      serviceAccountName: "ours",
      imagePullSecrets: [{ name: "pull" }],
      initContainers: [container],
      volumes: [
        { name: "a", secret: { secretName: "mounted" } },
        { name: "b", configMap: { name: "mounted" } },
        { name: "c", projected: { sources } },
      ],
    }),
    createPod(cluster, namespace, "theirs", {
      nodeName: "b",
      serviceAccountName: "theirs",
      volumes: [{ name: "a", secret: { secretName: "theirs" } }],
    }),
    createPod(cluster, namespace, "sibling", { nodeName: "b", serviceAccountName: "ours" }),
    client.create(Nodes, { metadata: { name: "b" } }),
    client.create(Leases, { metadata: lease("b") }),
  ]);
  for (const { metadata } of pods) uids[metadata.name] = metadata.uid;
  config = await certified(cluster, "system:node:a", ["system:nodes"]);
  node = clientOf(config);
  await node.create(Nodes, {
    metadata: { name: "a" },
    spec: { taints: [{ key: "k", effect: "NoSchedule" }] },
  });
});
afterAll(() => cluster.stop());

const label = (key: string) => node.patch(Nodes, { name: "a" }, { metadata: { labels: { [key]: "x" } } });
const token = (account: string, spec: object) =>
  node.transport.request("POST", `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`, {
    spec,
  });
const boundTo = (name: string) => ({ boundObjectRef: { kind: "Pod", name, uid: uids[name] } });

test.each([
  ...["mounted", "projected", "env", "env-from"].flatMap((name) =>
    [Secrets, ConfigMaps].map((resource) => [
      `read its pod's ${name} ${resource.kind}`,
      () => node.get(resource, ref(name)),
    ]),
  ),
  ["read its pod's pull secret", () => node.get(Secrets, ref("pull"))],
  ["list such a Secret by name", () => node.list(Secrets, named("mounted"))],
  ["list its pods", () => node.list(Pods, { fieldSelector: "spec.nodeName=a" })],
  ["list itself", () => node.list(Nodes, { fieldSelector: "metadata.name=a" })],
  ["list all nodes", () => node.list(Nodes)],
  ["list EndpointSlices", () => node.list(EndpointSlices)],
  ["list Services", () => node.list(Services)],
  ["report on its pod", () => node.patch(Pods, ref("ours"), { status: { phase: "Running" } }, status)],
  [
    "report on itself",
    () => node.patch(Nodes, { name: "a" }, { status: { capacity: { pods: "1" } } }, status),
  ],
  ["create its Lease", () => node.create(Leases, { metadata: lease("a") })],
  ["write an Event", () => node.create(Events, { metadata: ref("e"), involvedObject: ref("ours") })],
  ...[
    "reddwarf.io/runtime",
    "brand.reddwarf.io/lx",
    "kubernetes.io/os",
    "topology.kubernetes.io/zone",
    "disk",
  ].map((key) => [`set the label ${key}`, () => label(key)]),
  ["get its pod's token", () => token("ours", boundTo("ours"))],
  [
    "get one for an audience that the pod names",
    () => token("ours", { ...boundTo("ours"), audiences: ["vault"] }),
  ],
])("a node can %s", async (_what, call) => expect(await outcome(call())).toBe("ok"));

test.each([
  ["read the Secret of another's pod", () => node.get(Secrets, ref("theirs"))],
  ["read a ConfigMap that has its Secret's name", () => node.get(ConfigMaps, ref("pull"))],
  [
    "read a Secret of that name elsewhere",
    () => node.get(Secrets, { namespace: "default", name: "mounted" }),
  ],
  ["list Secrets", () => node.list(Secrets, { namespace })],
  ["list by name in all namespaces", () => node.list(Secrets, { fieldSelector: "metadata.name=mounted" })],
  ["list all but its own", () => node.list(Secrets, { namespace, fieldSelector: "metadata.name!=mounted" })],
  ["change its pod's Secret", () => node.patch(Secrets, ref("mounted"), {})],
  ["list all pods", () => node.list(Pods)],
  ["list another's pods", () => node.list(Pods, { fieldSelector: "spec.nodeName!=a" })],
  ["read another's pod", () => node.get(Pods, ref("theirs"))],
  ["report on another's pod", () => node.patch(Pods, ref("theirs"), { status: { phase: "Failed" } }, status)],
  ["delete another's pod", () => node.delete(Pods, ref("theirs"))],
  ["change its pod", () => node.patch(Pods, ref("ours"), { spec: { activeDeadlineSeconds: 9 } })],
  [
    "label its pod through the status",
    () => node.patch(Pods, ref("ours"), { metadata: { labels: { a: "b" } } }, status),
  ],
  ["create a pod", () => node.create(Pods, { metadata: ref("new") })],
  ["change another node", () => node.patch(Nodes, { name: "b" }, { spec: { unschedulable: true } })],
  ["create another node", () => node.create(Nodes, { metadata: { name: "c" } })],
  ["delete itself", () => node.delete(Nodes, { name: "a" })],
  ["drop its taints", () => node.patch(Nodes, { name: "a" }, { spec: { taints: null } })],
  ...["node-role.kubernetes.io/db", "node-restriction.kubernetes.io/pci", "k8s.io/x"].map((key) => [
    `set the label ${key}`,
    () => label(key),
  ]),
  ["renew another's Lease", () => node.patch(Leases, lease("b"), { spec: { holderIdentity: "a" } })],
  ["create another's Lease", () => node.create(Leases, { metadata: lease("c") })],
  ["create a Lease elsewhere", () => node.create(Leases, { metadata: lease("a", "kube-system") })],
  ["get a token that outlives the pod", () => token("ours", {})],
  ["get the token of another's pod", () => token("theirs", boundTo("theirs"))],
  ["bind its pod's account to another's pod", () => token("ours", boundTo("sibling"))],
  ["choose an audience", () => token("ours", { ...boundTo("ours"), audiences: ["bank"] })],
])("a node cannot %s", async (_what, call) => expect(await outcome(call())).toBe(403));

test("a node loses a Secret, and its watch of it, with the pod", async () => {
  const volumes = [{ name: "a", secret: { secretName: "passing" } }];
  await createPod(cluster, namespace, "passing", { nodeName: "a", serviceAccountName: "ours", volumes });
  const path = `/api/v1/namespaces/${namespace}/secrets?fieldSelector=metadata.name=passing`;
  const watch = await RawWatch.open(config, "websocket", path);
  await watch.summary(1);
  await node.delete(Pods, ref("passing"), { gracePeriodSeconds: 0 });
  await cluster.client.patch(Secrets, ref("passing"), { stringData: { k: "new" } });
  expect(await watch.summary(2)).toEqual(["ADDED passing"]);
  expect(await outcome(node.get(Secrets, ref("passing")))).toBe(403);
  expect(await outcome(node.delete(Pods, ref("passing")))).toBe(404);
});

test("neither a node's name without its group, nor the agents' kubeconfig, is a node", async () => {
  const impostors = [
    await certified(cluster, "system:node:a"),
    await loadKubeconfig(join(cluster.directory, "agent.kubeconfig")),
  ];
  for (const client of impostors.map(clientOf)) {
    const calls = [
      client.get(Nodes, { name: "a" }),
      client.get(Secrets, ref("mounted")),
      client.list(Services),
    ];
    expect(await Promise.all(calls.map(outcome))).toEqual([403, 403, 403]);
  }
});

describe("volumes", () => {
  const drafts = {};
  const selecting = (name) => ({ fieldSelector: `reddwarf.io/node=${name}` });
  const createWith = (spec) =>
    node.create(PersistentVolumes, { ...drafts.waiting, spec: { ...drafts.waiting.spec, ...spec } });
  const patch = (name, change) => node.patch(PersistentVolumes, drafts[name].metadata, change);

  beforeAll(async () => {
    const { client } = cluster;
    const storageClass = await client.get(StorageClasses, { name: "local" });
    for (const [name, on] of Object.entries({ made: "a", waiting: "a", foreign: "b", unmade: "b" })) {
      const annotations = {
        [SELECTED_NODE_ANNOTATION]: on,
        [STORAGE_PROVISIONER_ANNOTATION]: LOCAL_PROVISIONER,
      };
      const claim = await client.create(PersistentVolumeClaims, {
        metadata: { ...ref(name), annotations },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
      });
      drafts[name] = localVolumeFor(claim, storageClass, {
        node: on,
        hostname: on,
        path: `/v/pvc-${claim.metadata.uid}`,
      });
    }
    await node.create(PersistentVolumes, drafts.made);
    await client.create(PersistentVolumes, drafts.foreign);
  });

  test("a node lists just those that it provisions", async () => {
    const namesOf = async (resource) =>
      (await node.list(resource, selecting("a"))).items.map(({ metadata }) => metadata.name);
    expect(await namesOf(PersistentVolumeClaims)).toEqual(["made", "waiting"]);
    expect(await namesOf(PersistentVolumes)).toEqual([drafts.made.metadata.name]);
  });

  test.each([
    ["list all claims", () => node.list(PersistentVolumeClaims)],
    ["list another's volumes", () => node.list(PersistentVolumes, selecting("b"))],
    ["read another's claim", () => node.get(PersistentVolumeClaims, ref("foreign"))],
    ["read another's volume", () => node.get(PersistentVolumes, drafts.foreign.metadata)],
    [
      "change a claim",
      () => node.patch(PersistentVolumeClaims, ref("waiting"), { spec: { volumeName: "v" } }),
    ],
    ["provision in another's place", () => node.create(PersistentVolumes, drafts.unmade)],
    ["provision for another claim", () => createWith({ claimRef: drafts.unmade.spec.claimRef })],
    ["provision for no claim", () => createWith({ claimRef: undefined })],
    ["provision on another node", () => createWith({ nodeAffinity: drafts.foreign.spec.nodeAffinity })],
    ["provision at another's path", () => createWith({ local: drafts.made.spec.local })],
    ["provision a hostPath", () => createWith({ local: undefined, hostPath: drafts.waiting.spec.local })],
    [
      "give its volume to another claim",
      () => patch("made", { spec: { claimRef: drafts.unmade.spec.claimRef } }),
    ],
    [
      "change its volume's policy",
      () => patch("made", { spec: { persistentVolumeReclaimPolicy: "Retain" } }),
    ],
    ["expand its volume unasked", () => patch("made", { spec: { capacity: { storage: "2Gi" } } })],
    ["take off its volume's protection", () => patch("made", { metadata: { finalizers: [] } })],
    ["delete its volume before the claim", () => node.delete(PersistentVolumes, drafts.made.metadata)],
    ["delete another's volume", () => node.delete(PersistentVolumes, drafts.foreign.metadata)],
  ])("a node can't %s", async (_title, call) => {
    expect(await outcome(call())).toBe(403);
  });
});
