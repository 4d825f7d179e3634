import {
  keyOf,
  mergePatch,
  Namespaces,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  StorageClasses,
} from "@reddwarf/core";
import { defaultConfiguration, explainPod, explainWorkloads, readCluster } from "../src/why";
import { aNode, aPod } from "./fixtures";
import { aScheduler } from "./harness";
import { NAMESPACES, randomClusters } from "./random-cluster";

const stored = (object) => ({
  ...object,
  metadata: { uid: `uid-${object.metadata.name}`, resourceVersion: "1", ...object.metadata },
});

const othersOf = ({ classes = [], volumes = [], claims = [] }) => [
  [Namespaces, NAMESPACES],
  [StorageClasses, classes],
  [PersistentVolumes, volumes],
  [PersistentVolumeClaims, claims],
];

function viewOf(cluster, leases = []) {
  const lists = new Map([[Nodes, cluster.nodes], [Pods, cluster.residents ?? []], ...othersOf(cluster)]);
  const client = {
    list: async (resource) => ({ items: (lists.get(resource) ?? []).map(stored) }),
    find: async () => leases.pop(),
  };
  return readCluster(client, {
    configuration: defaultConfiguration("default-scheduler"),
    defaultBrand: "reddwarf",
  });
}

/** Whether a scheduler takes the node for the pod. It is nominated there, and so tried there first. */
async function schedulerTakes(cluster, pod, nodeName) {
  const { scheduler, other, sent, stop } = aScheduler({}, { client: { patch: () => new Promise(() => {}) } });
  for (const [resource, objects] of othersOf(cluster))
    for (const each of objects) other(resource, stored(each));
  for (const node of cluster.nodes) scheduler.onNode({ type: "ADDED", object: node });
  for (const each of [...cluster.residents, { ...pod, status: { nominatedNodeName: nodeName } }])
    scheduler.onPod({ type: "ADDED", object: stored(each) });
  await sent();
  stop();
  // A pod with claims holds its room long before it is sent.
  return scheduler.snapshot.pods.get(stored(pod).metadata.uid)?.nodeName === nodeName;
}

function afterRemedy(cluster, pod, { node, steps }) {
  let { nodes, residents } = cluster;
  for (const { podPatch = {}, nodePatch = {}, evict = [] } of JSON.parse(JSON.stringify(steps))) {
    pod = mergePatch(pod, podPatch);
    nodes = nodes.map((each) => (each.metadata.name === node ? mergePatch(each, nodePatch) : each));
    residents = residents.filter(({ metadata }) => !evict.map(keyOf).includes(keyOf(metadata)));
  }
  return [{ ...cluster, nodes, residents }, pod];
}

test("on random clusters it agrees with the scheduler about each node, and each remedy works", async () => {
  const verbs = new Set();
  let fitting = 0;
  for (const cluster of randomClusters(7, 120)) {
    const view = await viewOf(cluster);
    for (const pod of cluster.times(3, 3, () => stored(cluster.pod()))) {
      const explanation = explainPod(view, pod);
      for (const { name, refusals } of explanation.nodes) {
        const isTaken = await schedulerTakes(cluster, pod, name);
        expect([pod.metadata.name, name, refusals.length === 0]).toEqual([pod.metadata.name, name, isTaken]);
        fitting += isTaken;
      }
      for (const remedy of explanation.remedies) {
        const works = await schedulerTakes(...afterRemedy(cluster, pod, remedy), remedy.node);
        expect({ remedy, works }).toEqual({ remedy, works: true });
        for (const { description } of remedy.steps) verbs.add(description.split(" ")[0]);
      }
      const isOpen = ({ refusals }) => refusals.every(({ plugin }) => !/^Volume(Binding|Zone)/.test(plugin));
      if (explanation.outcome === "unschedulable" && explanation.nodes.some(isOpen))
        expect([pod.metadata.name, explanation.remedies.length]).not.toEqual([pod.metadata.name, 0]);
    }
  }
  expect(fitting).toBeGreaterThan(200);
  expect([...verbs]).toEqual(
    expect.arrayContaining("drop evict label lower make tolerate uncordon".split(" ")),
  );
});

const requesting = (name, requests, limits) => ({ name, resources: { requests, limits } });
const resident = (name, fields) => aPod({ name, nodeName: "node", ...fields });
const web = { labelSelector: { matchLabels: { app: "web" } }, topologyKey: "zone" };
const port = [{ containerPort: 80, hostPort: 80 }];

test.each([
  {
    name: "only the largest request is lowered, and overhead is allowed for",
    pod: {
      containers: [requesting("big", { cpu: "5" }), requesting("small", { cpu: "1" })],
      overhead: { cpu: "100m" },
    },
    want: ["lower the cpu request of big to 2900m"],
  },
  {
    name: "a request of the whole pod",
    pod: { resources: { requests: { memory: "9Gi" } } },
    want: ["lower the memory request of the pod to 8Gi"],
  },
  {
    name: "the fewest evictions",
    residents: [resident("small", { requests: { cpu: "1" } }), resident("large", { requests: { cpu: "3" } })],
    pod: { requests: { cpu: "2" } },
    want: ["evict default/large to make room", "lower the cpu request of main to 0"],
  },
  {
    name: "a pod that is leaving",
    residents: [resident("old", { ports: port, deletionTimestamp: "2026-01-01T00:00:00Z" })],
    pod: { ports: port },
    want: ["wait for the end of default/old to free the host port 80/TCP", "do without the host port 80/TCP"],
  },
  {
    name: "a brand",
    node: { brands: "lx" },
    pod: { brand: "bhyve" },
    want: [
      "ask for the brand lx (annotation reddwarf.io/zone-brand)",
      "offer the brand bhyve on node (its agent's --supported-brands)",
    ],
  },
  {
    name: "a cordon and its taint are one step",
    node: {
      unschedulable: true,
      taints: [{ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" }],
    },
    want: ["uncordon node"],
  },
  {
    name: "a node that is down is not to be tolerated",
    node: { taints: [{ key: "node.kubernetes.io/unreachable", effect: "NoSchedule" }] },
    want: ["mend node, so that it loses the taint node.kubernetes.io/unreachable:NoSchedule"],
  },
  {
    name: "an architecture is not to be relabelled",
    pod: { nodeSelector: { "kubernetes.io/arch": "arm64" } },
    want: ["drop kubernetes.io/arch=arm64 from the nodeSelector"],
  },
  {
    name: "a skew",
    node: { labels: { zone: "a" } },
    residents: ["a", "b"].map((name) => resident(name, { labels: { app: "web" } })),
    pod: {
      labels: { app: "web" },
      topologySpreadConstraints: [{ ...web, maxSkew: 1, minDomains: 2, whenUnsatisfiable: "DoNotSchedule" }],
    },
    want: ["raise the maxSkew over zone to 3"],
  },
])("remedies: $name", async ({ node, residents, pod, want }) => {
  const { remedies } = explainPod(await viewOf({ nodes: [aNode(node)], residents }), stored(aPod(pod)));
  expect(remedies.map(({ steps }) => steps.map(({ description }) => description).join("; "))).toEqual(want);
});

const leaseRenewed = (agoMs) => ({
  metadata: { namespace: "kube-system", name: "kube-scheduler" },
  spec: {
    holderIdentity: "one",
    leaseDurationSeconds: 3600,
    renewTime: new Date(Date.now() - agoMs).toISOString(),
  },
});
const claiming = (...names) => names.map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));

test.each([
  { name: "a gate", pod: { schedulingGates: [{ name: "quota" }] }, outcome: "held", holds: ["Gate"] },
  { name: "another scheduler", pod: { schedulerName: "other" }, outcome: "held", holds: ["SchedulerName"] },
  {
    name: "missing claims",
    pod: { volumes: claiming("a", "b") },
    outcome: "unschedulable",
    holds: ["Claim", "Claim"],
  },
  { name: "a lapsed lease", agoMs: 7_200_000, outcome: "fits", holds: ["Lease"] },
  { name: "a bound pod", pod: { nodeName: "node", requests: { cpu: "2" } }, outcome: "bound", holds: [] },
  { name: "a higher priority", pod: { priority: 9, requests: { cpu: "3" } }, outcome: "preempts", holds: [] },
  {
    name: "its own nomination",
    pod: { requests: { cpu: "2" }, status: { nominatedNodeName: "node" } },
    outcome: "fits",
    holds: ["Nomination"],
  },
])("the outcome with $name", async ({ pod: fields, agoMs = 0, outcome, holds }) => {
  const pod = stored(aPod(fields));
  const residents = [resident("other", { requests: { cpu: "2" } }), pod];
  const explanation = explainPod(await viewOf({ nodes: [aNode()], residents }, [leaseRenewed(agoMs)]), pod);
  expect([explanation.outcome, explanation.holds.map(({ kind }) => kind)]).toEqual([outcome, holds]);
  expect(explanation.nodes[0].refusals.length === 0).toBe(!["unschedulable", "preempts"].includes(outcome));
});

test("workloads compete by priority, and one may need the company of a later one", async () => {
  const workload = (name, replicas, fields) => ({
    ...{ kind: "Deployment", name, replicas, holds: [], assumptions: [] },
    replicaAt: (index) => ({ pod: aPod({ name: `${name}-${index}`, ...fields }), claims: [] }),
  });
  const explanations = explainWorkloads(await viewOf({ nodes: [aNode({ labels: { zone: "a" } })] }), [
    workload("near", 2, {
      affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [web] } },
    }),
    workload("web", 2 ** 31 - 1, { labels: { app: "web" }, requests: { cpu: "1" } }),
    workload("urgent", 1, { priority: 9, requests: { cpu: "2" } }),
  ]);
  expect(explanations.map(({ fitting, victims }) => [fitting, victims.length])).toEqual([
    [2, 0],
    [2, 0],
    [1, 0],
  ]);
  // The node has only pods that don't exist yet.
  expect(
    explanations[1].pod.remedies.flatMap(({ steps }) => steps.flatMap(({ evict = [] }) => evict)),
  ).toEqual([]);
});
