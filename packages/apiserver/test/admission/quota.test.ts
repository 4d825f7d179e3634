import {
  ConfigMaps,
  Deployments,
  PersistentVolumeClaims,
  Pods,
  ResourceQuotas,
  Services,
  timestamp,
} from "@reddwarf/core";
import { freePort, until } from "@reddwarf/testing";
import { aClaim, aPod, asking, useCluster } from "./fixture";

const api = useCluster();
const { create, createPod } = api;
const limitTo = (hard, spec) => create(ResourceQuotas, "quota", { spec: { hard, ...spec } });
const EXCEEDED = /^403 .*exceeded quota: quota/;

test("a refusal names the figures, and a deleted or finished pod makes room", async () => {
  await limitTo({ pods: "2", cpu: "1", "requests.memory": "1Gi" });
  const half = asking({ cpu: "500m", memory: "1Mi" });
  await Promise.all([createPod("a", half), createPod("b", half)]);
  await expect(createPod("c", half)).rejects.toThrow(
    '403 pods "c" is forbidden: exceeded quota: quota, requested: cpu=500m,pods=1, used: cpu=1,pods=2, limited: cpu=1,pods=2',
  );
  await api.delete(Pods, "a");
  await createPod("c", half);
  await api.patch(Pods, "b", { status: { phase: "Succeeded" } }, "status");
  await createPod("d", half);
  await expect(createPod("e", half)).rejects.toThrow(EXCEEDED);
});

test("a pod that is stuck past its grace period makes room", async () => {
  await limitTo({ pods: "1" });
  await createPod("stuck", { nodeName: "lost", terminationGracePeriodSeconds: 1 });
  await api.delete(Pods, "stuck");
  const { metadata } = await api.cluster.client.get(Pods, { namespace: api.namespace, name: "stuck" });
  await until(() => createPod("replacement"));
  expect(timestamp() > metadata.deletionTimestamp).toBe(true);
});

test("containers must state the CPU and memory that a quota counts", async () => {
  await limitTo({ cpu: "1", "limits.memory": "1Gi" });
  await expect(
    createPod("pod", { ...asking({ cpu: "1" }), initContainers: [{ name: "init", image: "app:1" }] }),
  ).rejects.toThrow("failed quota: quota: must specify cpu for: init; limits.memory for: init,main");
});

test("dry runs and failed creates are checked, but use nothing up", async () => {
  await limitTo({ configmaps: "2" });
  const dryRun = { query: { dryRun: "All" } };
  await create(ConfigMaps, "a", {});
  await create(ConfigMaps, "b", {}, dryRun);
  await expect(create(ConfigMaps, "a", {})).rejects.toThrow(/^409 /);
  await create(ConfigMaps, "c", {});
  await expect(create(ConfigMaps, "d", {}, dryRun)).rejects.toThrow(EXCEEDED);
});

test("objects from before the quota count, and can still be changed", async () => {
  await Promise.all(["a", "b"].map((name) => create(ConfigMaps, name, {})));
  await limitTo({ "count/configmaps": "1" });
  await expect(create(ConfigMaps, "c", {})).rejects.toThrow("used: count/configmaps=2");
  expect((await api.patch(ConfigMaps, "a", { data: { k: "v" } })).code).toBe(200);
});

test("an update is charged for what it adds, and for entering a scope", async () => {
  await limitTo({ "services.nodeports": "1" });
  await create(ResourceQuotas, "timed", { spec: { hard: { pods: "0" }, scopes: ["Terminating"] } });
  await Promise.all(["a", "b"].map((name) => create(Services, name, { spec: { ports: [{ port: 80 }] } })));
  const expose = async (name) => (await api.patch(Services, name, { spec: { type: "NodePort" } })).code;
  expect([await expose("a"), await expose("b")]).toEqual([200, 403]);
  await createPod("pod");
  expect((await api.patch(Pods, "pod", { spec: { activeDeadlineSeconds: 60 } })).body.message).toContain(
    "exceeded quota: timed",
  );
});

test("storage is counted for each class", async () => {
  await limitTo({ "requests.storage": "3Gi", "fast.storageclass.storage.k8s.io/requests.storage": "1Gi" });
  const claim = (name, size, storageClassName) =>
    create(PersistentVolumeClaims, name, aClaim(size, { storageClassName }));
  await claim("a", "1Gi", "fast");
  await expect(claim("b", "1Gi", "fast")).rejects.toThrow(EXCEEDED);
  await claim("c", "2Gi", "slow");
  await expect(claim("d", "1", "slow")).rejects.toThrow(
    "requested: requests.storage=1, used: requests.storage=3Gi",
  );
});

test("any kind can be counted, and a quota holds in its own namespace alone", async () => {
  const labels = { app: "web" };
  const spec = { selector: { matchLabels: labels }, template: aPod({ metadata: { labels } }) };
  await limitTo({ "count/deployments.apps": "0" });
  await expect(create(Deployments, "web", { spec })).rejects.toThrow(EXCEEDED);
  api.namespace = await api.cluster.createNamespace();
  await create(Deployments, "web", { spec });
});

describe("creates that race fill a quota exactly", () => {
  const servers = [];
  beforeAll(async () => {
    const ports = [await freePort(), await freePort()];
    await Promise.all(ports.map((port) => api.cluster.startApiserver(port)));
    servers.push(...[api.cluster.port, ...ports].map((port) => ({ server: `https://127.0.0.1:${port}` })));
  });

  test.each([1, 3])("through %i API server(s)", async (serverCount) => {
    await limitTo({ "requests.cpu": "4" });
    // A read makes each server catch up with the quota.
    for (const as of servers) await api.cluster.request("GET", `/api/v1/namespaces/${api.namespace}`, { as });
    const createInTurn = async (_, client) => {
      const codes = [];
      for (let index = 0; index < 5; index++) {
        const as = servers[client % serverCount];
        codes.push((await api.post(Pods, `p-${client}-${index}`, aPod(asking({ cpu: "50m" })), { as })).code);
      }
      return codes;
    };
    const codes = (await Promise.all(Array.from({ length: 30 }, createInTurn))).flat();
    expect(codes.toSorted()).toEqual([...Array(80).fill(201), ...Array(70).fill(403)]);
    expect((await api.cluster.client.list(Pods, { namespace: api.namespace })).items).toHaveLength(80);
  });
});
