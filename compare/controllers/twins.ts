// Two Reddwarf clusters with simulated nodes. One has our controller, and the other Kubernetes' kube-controller-manager.
import { setTimeout } from "node:timers/promises";
import { jsonEqual, Namespaces, Nodes, ServiceAccounts } from "@reddwarf/core";
import { findProgram, TestCluster, until } from "@reddwarf/testing";
import { CONTROLLER_DIFFERENCES } from "../differences";
import { disagreements, expectAgreement } from "../harness/essence";
import { snapshotOf } from "./snapshot";

const NODES = ["node-a", "node-b", "node-c"];
const SIMULATED_WITH_ADDRESSES = ["--runtime", "simulated", "--pod-network", "bridge"];
const QUIET_MS = 400;
const AGREEMENT_MS_MAX = Number(process.env.REDDWARF_AGREEMENT_MS ?? 45_000);

async function startCluster(clusters: TestCluster[], startController: (cluster: TestCluster) => unknown) {
  const cluster = await TestCluster.start();
  clusters.push(cluster);
  await startController(cluster);
  await cluster.startDaemon("scheduler");
  for (const name of NODES) await cluster.startAgent(name, SIMULATED_WITH_ADDRESSES);
  await until(async () =>
    (await cluster.client.list(Nodes)).items.every(({ spec }) => spec.podCIDR && !spec.taints),
  );
  return cluster;
}

function startTheirController(cluster: TestCluster) {
  const flags = {
    kubeconfig: cluster.kubeconfig,
    "leader-elect": false,
    "secure-port": 0,
    "kube-api-qps": 500,
    "allocate-node-cidrs": true,
    "cluster-cidr": "10.88.0.0/16",
    "pvclaimbinder-sync-period": "1s",
  };
  const program = findProgram("kube-controller-manager");
  cluster.spawn([program, ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)]);
}

/** Registers the hooks that start them, and that give each test a namespace on both. */
export function useTwins() {
  const clusters: TestCluster[] = [];
  let ours: TestCluster, theirs: TestCluster;
  let namespace = "";
  let count = 0;
  const onBoth = (action) => Promise.all([ours, theirs].map((cluster) => action(cluster.client, cluster)));
  const ref = (resource, name) => ({ namespace: resource.namespaced ? namespace : undefined, name });
  const snapshots = () => onBoth((client) => snapshotOf(client, namespace));

  beforeAll(async () => {
    ours = await startCluster(clusters, (cluster) => cluster.startDaemon("controller"));
    theirs = await startCluster(clusters, startTheirController);
  });
  beforeEach(async () => {
    namespace = `scenario-${++count}`;
    await onBoth(async (client) => {
      await client.create(Namespaces, { metadata: { name: namespace } });
      await until(() => client.get(ServiceAccounts, { namespace, name: "default" }));
    });
  });
  afterEach(() => onBoth((client) => client.delete(Namespaces, { name: namespace })));
  afterAll(() => Promise.all(clusters.map((cluster) => cluster.stop())));

  /** Resolves with both clusters' objects, once those under Kubernetes are as expected and neither is changing. */
  async function atRest(expectation) {
    const before = await snapshots();
    expectation(before[1]);
    await setTimeout(QUIET_MS);
    if (!jsonEqual(before, await snapshots())) throw new Error("the objects keep changing");
    return before;
  }

  return {
    onBoth: (action) => onBoth((client) => action(client, namespace)),
    create: (resource, name, { metadata, ...content }) =>
      onBoth((client) =>
        client.create(resource, {
          metadata: {
            ...ref(resource, name),
            ...(!resource.namespaced && { labels: { scenario: namespace } }),
            ...metadata,
          },
          ...content,
        }),
      ),
    patch: (resource, name, patch, subresource?) =>
      onBoth((client) => client.patch(resource, ref(resource, name), patch, { subresource })),
    remove: (resource, name, options?) =>
      onBoth((client) => client.delete(resource, ref(resource, name), options)),
    kubectl: (...args) => onBoth((_client, cluster) => cluster.kubectl(["--namespace", namespace, ...args])),

    /** The expectation keeps the two from agreeing by both doing nothing. */
    agree: (expectation) =>
      until(async () => {
        const lines = disagreements(...(await atRest(expectation)));
        expectAgreement(
          lines.filter((line) => !CONTROLLER_DIFFERENCES.some(({ covers }) => covers?.test(line))),
        );
      }, AGREEMENT_MS_MAX),

    /** For a declared difference, which each expectation states for one side. */
    differ: (expectations) =>
      until(async () => expectations.ours((await atRest(expectations.theirs))[0]), AGREEMENT_MS_MAX),
  };
}
