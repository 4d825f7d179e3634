// Seeded random clusters, in which our scheduler must find a pod the same feasible nodes as Kubernetes' own.
// That one runs against our API server, and an extender records the nodes that it is offered and refuses them all.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import {
  findCondition,
  Namespaces,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  StorageClasses,
} from "@reddwarf/core";
import { describeWith, findProgram, TestCluster, until } from "@reddwarf/testing";
import { evaluateNodes } from "../packages/scheduler/src/evaluation";
import { Placement } from "../packages/scheduler/src/placement";
import { shapeOf } from "../packages/scheduler/src/pod-shape";
import { profileOf } from "../packages/scheduler/src/profile";
import { listSnapshot } from "../packages/scheduler/src/snapshot/list";
import { NAMESPACES, randomClusters } from "../packages/scheduler/test/random-cluster";
import { SEED } from "./harness/servers";

const RUNS = 10;
const CLUSTERS_PER_RUN = 50;
const PODS_PER_CLUSTER = 6;
const profile = profileOf("default-scheduler");

async function populate(client, random) {
  const createAll = (resource, objects) =>
    Promise.all(objects.map((object) => client.create(resource, object)));
  await createAll(Nodes, random.nodes);
  await createAll(StorageClasses, random.classes);
  await createAll(PersistentVolumeClaims, random.claims);
  for (const [at, volume] of (await createAll(PersistentVolumes, random.volumes)).entries()) {
    await client.updateStatus(PersistentVolumes, { ...volume, status: random.volumes[at].status });
  }
  for (const { metadata } of await createAll(Pods, random.residents)) {
    // With no agent to end it, it stays terminating.
    await random.seldom(8, () => client.delete(Pods, metadata));
  }
  return createAll(
    Pods,
    Array.from({ length: PODS_PER_CLUSTER }, () => random.pod()),
  );
}

/** By pod name. A pod that fits nowhere is never shown to an extender, so it is missing. */
async function feasibleInKubernetes(cluster) {
  const offered = new Map();
  const extender = createServer(async (request, response) => {
    const { Pod, NodeNames } = await json(request);
    offered.set(Pod.metadata.name, NodeNames.toSorted());
    response.end(JSON.stringify({ NodeNames: [] }));
  });
  await once(extender.listen(0, "127.0.0.1"), "listening");
  const config = join(cluster.directory, "kube-scheduler.json");
  writeFileSync(
    config,
    JSON.stringify({
      apiVersion: "kubescheduler.config.k8s.io/v1",
      kind: "KubeSchedulerConfiguration",
      clientConnection: { kubeconfig: cluster.kubeconfig, qps: 1000, burst: 1000 },
      leaderElection: { leaderElect: false },
      percentageOfNodesToScore: 100,
      extenders: [
        {
          urlPrefix: `http://127.0.0.1:${extender.address().port}`,
          filterVerb: "filter",
          nodeCacheCapable: true,
        },
      ],
    }),
  );
  const scheduler = cluster.spawn([findProgram("kube-scheduler"), "--config", config, "--secure-port=0"]);
  try {
    await until(async () => {
      const { items } = await cluster.client.list(Pods, { fieldSelector: "spec.nodeName=" });
      return (
        !scheduler.isRunning || items.every(({ status }) => findCondition(status.conditions, "PodScheduled"))
      );
    }, 120_000);
    if (!scheduler.isRunning) throw new Error(`kube-scheduler ended:\n${scheduler.stderr}`);
  } finally {
    await scheduler.stop("SIGKILL");
    extender.close();
  }
  return offered;
}

describeWith(["kube-scheduler"], "the feasible nodes", () => {
  const clusters = randomClusters(SEED, RUNS * CLUSTERS_PER_RUN);
  /** The filters that have alone kept a pod off a node. */
  const decisive = new Set();
  let cluster;
  afterEach(() => cluster?.stop().finally(() => (cluster = undefined)));

  test.each(Array.from({ length: RUNS }, (_, run) => run * CLUSTERS_PER_RUN))(
    `are the same in ${CLUSTERS_PER_RUN} clusters from number %d`,
    async (first) => {
      cluster = await TestCluster.start();
      const { client } = cluster;
      for (const namespace of NAMESPACES) await client.create(Namespaces, namespace);
      const run = clusters.slice(first, first + CLUSTERS_PER_RUN);
      const pods = (await Promise.all(run.map((random) => populate(client, random)))).flat();
      const snapshot = await listSnapshot(client);
      const theirs = await feasibleInKubernetes(cluster);

      for (const pod of pods) {
        const { name } = pod.metadata;
        const placement = new Placement(shapeOf(pod, "reddwarf"), profile, snapshot);
        const ours = placement.rank().map(({ node }) => node.name);
        expect({ name, nodes: ours.sort() }).toEqual({ name, nodes: theirs.get(name) ?? [] });
        expect(ours.length > 0 ? ours : [undefined]).toContain(placement.bestNode()?.name);
        for (const { refusals } of evaluateNodes(placement)) {
          if (refusals.length === 1) decisive.add(refusals[0].plugin);
        }
      }
    },
  );

  test("have been decided by every filter that Kubernetes has too", () => {
    const idle = profile.filters.map(({ name }) => name).filter((name) => !decisive.has(name));
    expect(idle).toEqual(["ZoneBrandMatch"]);
  });
});
