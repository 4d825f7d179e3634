import { connect, ignoreNotFound, runController } from "@reddwarf/client";
import { Pods, ServiceAccounts, timestamp } from "@reddwarf/core";
import { TestCluster, until } from "@reddwarf/testing";
import { templateOf } from "./objects";

export const NODE = "stand-in";

/**
 * An API server and the controller for a whole file, and a namespace for each test. In place of an agent, whose
 * timing a test can't choose, pods on NODE become ready unless their image is "broken", and end when they are
 * deleted unless it is "lingering".
 */
export function useControlledCluster(flags = ["--node-monitor-grace-period", "1h"]) {
  const stopping = new AbortController();
  const it = {
    kubectl: (...args) => it.cluster.kubectl(["--namespace", it.namespace, ...args]),
    ref: (name) => ({ namespace: it.namespace, name }),
    get: (resource, name) => it.client.find(resource, it.ref(name)),
    list: async (resource) => (await it.client.list(resource, { namespace: it.namespace })).items,
    create: (resource, name, { metadata, ...content } = {}) =>
      it.client.create(resource, { metadata: { ...it.ref(name), ...metadata }, ...content }),
    untilCount: (resource, count) =>
      until(async () => {
        const items = await it.list(resource);
        expect(items.map(({ metadata }) => metadata.name)).toHaveLength(count);
        return items;
      }),
    untilMatches: (resource, name, expected) =>
      until(async () => expect(await it.get(resource, name)).toMatchObject(expected)),
    untilGone: (resource, name) => until(async () => expect(await it.get(resource, name)).toBeUndefined()),
    /** Every later change to the namespace's objects of a kind. */
    async record(resource, listener) {
      const watch = it.context.watchSet.watch(resource, { namespace: it.namespace });
      await watch.synced;
      watch.subscribe((event) => listener(event, watch.cache));
      return watch;
    },
  };

  beforeAll(async () => {
    it.cluster = await TestCluster.start();
    it.client = it.cluster.client;
    it.controller = await it.cluster.startDaemon("controller", flags);
    const logger = { debug() {}, info() {}, warn() {}, error() {} };
    it.context = connect(it.cluster.config, {
      source: { component: "test" },
      logger,
      signal: stopping.signal,
    });
    void runController(
      { name: "agent", for: Pods, concurrency: 16, reconcile: (pod) => runPod(it.client, pod) },
      it.context,
    );
  });
  beforeEach(async () => {
    it.namespace = await it.cluster.createNamespace();
    await it.untilMatches(ServiceAccounts, "default", {});
  });
  afterAll(async () => {
    stopping.abort();
    await it.cluster.stop();
  });
  return it;
}

async function runPod(client, pod) {
  if (!pod?.spec.nodeName?.startsWith(NODE)) return;
  const { image } = pod.spec.containers[0];
  if (pod.metadata.deletionGracePeriodSeconds && image !== "lingering") {
    await client.delete(Pods, pod.metadata, { gracePeriodSeconds: 0 }).catch(ignoreNotFound);
  } else if (pod.status.phase === "Pending") {
    const ready = {
      type: "Ready",
      status: image === "broken" ? "False" : "True",
      lastTransitionTime: timestamp(),
    };
    await client
      .updateStatus(Pods, { ...pod, status: { phase: "Running", conditions: [ready] } })
      .catch(ignoreNotFound);
  }
}

export function podOf(image = "v1", spec = {}) {
  const template = templateOf(image);
  return { ...template, spec: { ...template.spec, nodeName: NODE, ...spec } };
}

/** For a Deployment or a ReplicaSet. */
export function workload(replicas, spec = {}) {
  return { spec: { replicas, selector: { matchLabels: { app: "web" } }, template: podOf(), ...spec } };
}
