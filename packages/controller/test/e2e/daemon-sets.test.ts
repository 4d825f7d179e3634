import { BRAND_ANNOTATION, DaemonSets, isPodReady, Nodes, Pods } from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { NODE, podOf, useControlledCluster } from "../support/controlled-cluster";

const flags = ["--default-brand", "sparse"];
const api = useControlledCluster([
  "--node-monitor-grace-period",
  "1h",
  "--terminated-pod-gc-threshold",
  "2",
  ...flags,
]);
const { kubectl, create, get, list, untilMatches } = api;
const [A, B, C] = ["a", "b", "c"].map((letter) => `${NODE}-${letter}`);
const unpinned = (image) => podOf(image, { nodeName: undefined });
const daemonSet = (template, spec = {}) => ({
  spec: { selector: { matchLabels: { app: "web" } }, template, ...spec },
});
const changeNode = (name, patch, subresource) => api.client.patch(Nodes, { name }, patch, { subresource });
const untilOn = (nodes) =>
  until(async () => expect((await list(Pods)).map(({ spec }) => spec.nodeName).sort()).toEqual(nodes));
const setPhase = (name, phase) =>
  api.client.patch(Pods, api.ref(name), { status: { phase } }, { subresource: "status" });

function addNode(name, brands) {
  const status = { allocatable: { pods: "100" }, conditions: [{ type: "Ready", status: "True" }] };
  return api.client.create(Nodes, {
    metadata: { name, labels: { "reddwarf.io/zone-brands": brands } },
    status,
  });
}

beforeAll(async () => {
  await api.cluster.startDaemon("scheduler", flags);
  await Promise.all([addNode(A, "sparse,lx"), addNode(B, "sparse"), addNode(C, "lx")]);
});

describe("a DaemonSet", () => {
  test("follows the nodes that offer its brand, cordoned ones included", async () => {
    await changeNode(B, { spec: { unschedulable: true } });
    await create(DaemonSets, "web", daemonSet(unpinned()));
    await untilOn([A, B]);
    await changeNode(B, { spec: { unschedulable: false } });
    await api.client.patch(DaemonSets, api.ref("web"), {
      spec: { template: { metadata: { annotations: { [BRAND_ANNOTATION]: "lx" } } } },
    });
    await untilOn([A, C]);
    const late = await addNode(`${NODE}-d`, "lx");
    await untilMatches(DaemonSets, "web", { status: { desiredNumberScheduled: 3, numberAvailable: 3 } });
    await changeNode(late.metadata.name, { metadata: { labels: { "reddwarf.io/zone-brands": "bhyve" } } });
    await untilOn([A, C]);
  });

  test("replaces a failed pod at once, and the next after a wait", async () => {
    await create(DaemonSets, "web", daemonSet(podOf("v1", { nodeName: A })));
    const failOne = async () => {
      const { metadata } = await until(async () => (await list(Pods)).find(isPodReady) ?? false);
      await setPhase(metadata.name, "Failed");
      await api.untilGone(Pods, metadata.name);
    };
    const beganMs = Date.now();
    await failOne();
    await failOne();
    expect(Date.now() - beganMs).toBeGreaterThan(700);
    await untilOn([A]);
  });

  describeWith(["kubectl"], "under kubectl rollout", () => {
    test("surges without a gap, and is undone and restarted", async () => {
      const rollout = (verb, ...args) => kubectl("rollout", verb, "daemonset/web", ...args);
      const images = async () => (await list(Pods)).map(({ spec }) => spec.containers[0].image);
      const updateStrategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
      await create(DaemonSets, "web", daemonSet(unpinned("v1"), { updateStrategy }));
      await rollout("status", "--timeout=45s");
      const readyCounts = [];
      await api.record(Pods, (_event, cache) =>
        readyCounts.push(
          cache.list().filter((pod) => isPodReady(pod) && !pod.metadata.deletionTimestamp).length,
        ),
      );
      await kubectl("set", "image", "daemonset/web", "main=v2");
      await rollout("status", "--timeout=45s");
      expect(await images()).toEqual(["v2", "v2"]);
      await rollout("undo");
      await rollout("status", "--timeout=45s");
      expect(await images()).toEqual(["v1", "v1"]);
      await rollout("restart");
      await rollout("status", "--timeout=45s");
      expect((await rollout("history")).match(/^\d+/gm)).toEqual(["2", "3", "4"]);
      expect(new Set(readyCounts)).toEqual(new Set([2, 3]));
    });
  });
});

describe("the clean-up of pods", () => {
  const held = (pod) => ({ ...pod, metadata: { finalizers: ["example.com/hold"] } });

  test("keeps no more finished pods than its threshold", async () => {
    for (const name of ["a", "b", "c", "d"]) await create(Pods, name, podOf());
    await until(async () => (await list(Pods)).every(isPodReady));
    for (const name of ["b", "c", "d"]) await setPhase(name, "Succeeded");
    expect((await api.untilCount(Pods, 3)).map(({ metadata }) => metadata.name)).toEqual(["a", "c", "d"]);
  });

  test("fails a deleted pod that was never bound, and one whose node was deleted", async () => {
    const node = await addNode("doomed", "bhyve");
    // A node that the controller has never seen would get time to register.
    await untilMatches(Nodes, "doomed", { spec: { podCIDR: expect.any(String) } });
    await create(Pods, "unbound", held(podOf("v1", { nodeName: undefined, schedulerName: "nobody" })));
    await create(Pods, "homeless", held(podOf("v1", { nodeName: "doomed" })));
    await api.client.delete(Pods, api.ref("unbound"));
    await untilMatches(Pods, "unbound", { status: { phase: "Failed" } });
    await api.client.delete(Nodes, node.metadata);
    await untilMatches(Pods, "homeless", {
      metadata: { deletionGracePeriodSeconds: 0 },
      status: { phase: "Failed", conditions: [{ type: "DisruptionTarget", reason: "DeletionByPodGC" }] },
    });
  });

  test("removes a node's pods once it is both out of service and not ready", async () => {
    await addNode("burnt", "bhyve");
    await create(Pods, "stuck", podOf("v1", { nodeName: "burnt" }));
    await changeNode("burnt", {
      spec: { taints: [{ key: "node.kubernetes.io/out-of-service", effect: "NoExecute" }] },
    });
    await until(async () => Boolean((await get(Pods, "stuck")).metadata.deletionTimestamp));
    await changeNode("burnt", { status: { conditions: [{ type: "Ready", status: "False" }] } }, "status");
    await api.untilGone(Pods, "stuck");
  });
});
