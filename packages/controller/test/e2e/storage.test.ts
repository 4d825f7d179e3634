import {
  Events,
  Namespaces,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  Pods,
  SELECTED_NODE_ANNOTATION,
  StorageClasses,
} from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { NODE, useControlledCluster } from "../support/controlled-cluster";

const api = useControlledCluster();
const { create, get, ref, untilGone, untilMatches } = api;
const accessModes = ["ReadWriteOnce"];
const asking = (more) => ({ accessModes, resources: { requests: { storage: "1Gi" } }, ...more });
const offer = (name, more) =>
  api.client.create(PersistentVolumes, {
    metadata: { name },
    spec: { accessModes, capacity: { storage: "1Gi" }, hostPath: { path: "/data" }, ...more },
  });
const findVolume = (name) => api.client.find(PersistentVolumes, { name });

test("a deleted claim stays while a pod on a node names it", async () => {
  const spec = { accessModes, resources: { requests: { storage: "1Gi" } } };
  for (const name of ["used", "unused"]) await create(PersistentVolumeClaims, name, { spec });
  await create(Pods, "user", {
    spec: {
      nodeName: "elsewhere",
      containers: [{ name: "main", image: "any" }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "used" } }],
    },
  });
  for (const name of ["used", "unused"]) await api.client.delete(PersistentVolumeClaims, ref(name));
  await untilGone(PersistentVolumeClaims, "unused");
  expect((await get(PersistentVolumeClaims, "used")).metadata.deletionTimestamp).toBeDefined();

  await api.client.delete(Pods, ref("user"), { gracePeriodSeconds: 0 });
  await untilGone(PersistentVolumeClaims, "used");
});

test("a deleted volume stays while it is bound", async () => {
  for (const name of ["bound", "free"]) await offer(name);
  await create(PersistentVolumeClaims, "data", {
    spec: asking({ storageClassName: "", volumeName: "bound" }),
  });
  await untilMatches(PersistentVolumeClaims, "data", { status: { phase: "Bound" } });
  for (const name of ["bound", "free"]) await api.client.delete(PersistentVolumes, { name });
  await until(async () => !(await findVolume("free")));
  expect(await findVolume("bound")).toBeDefined();

  await api.client.delete(PersistentVolumeClaims, ref("data"));
  await until(async () => !(await findVolume("bound")));
});

test("ten claims that race for four volumes get one each, and the rest are told why not", async () => {
  const storageClassName = "manual";
  await Promise.all([
    ...Array.from({ length: 10 }, (_, n) =>
      create(PersistentVolumeClaims, `c${n}`, { spec: asking({ storageClassName }) }),
    ),
    ...Array.from({ length: 4 }, (_, n) => offer(`race${n}`, { storageClassName })),
  ]);
  await until(async () => {
    const bound = (await api.list(PersistentVolumeClaims)).filter(({ status }) => status.phase === "Bound");
    expect(bound.map(({ spec }) => spec.volumeName).sort()).toEqual(["race0", "race1", "race2", "race3"]);
  });
  await until(async () =>
    expect((await api.list(Events)).map(({ message }) => message).join()).toContain('"manual" not found'),
  );
});

test("an ephemeral volume gets a claim, which goes with its pod even in the foreground", async () => {
  await create(Pods, "job", {
    spec: {
      nodeName: NODE,
      containers: [{ name: "main", image: "any" }],
      volumes: [
        {
          name: "scratch",
          ephemeral: { volumeClaimTemplate: { metadata: { labels: { a: "b" } }, spec: asking() } },
        },
      ],
    },
  });
  await untilMatches(PersistentVolumeClaims, "job-scratch", {
    metadata: { labels: { a: "b" }, ownerReferences: [{ kind: "Pod", name: "job", controller: true }] },
  });
  await api.client.delete(Pods, ref("job"), { propagationPolicy: "Foreground" });
  await untilGone(PersistentVolumeClaims, "job-scratch");
  await untilGone(Pods, "job");
});

test.each([
  ["claim", "node", "pod"],
  ["pod", "node", "claim"],
  ["claim", "pod", "node"],
])("a pod that skips the scheduler has its claim made on its node: %s, %s, %s", async (...order) => {
  const nodeName = api.namespace;
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const make = {
    claim: () => create(PersistentVolumeClaims, "data", { spec: asking() }),
    node: () => api.client.create(Nodes, { metadata: { name: nodeName } }),
    pod: () =>
      create(Pods, "user", { spec: { nodeName, containers: [{ name: "main", image: "any" }], volumes } }),
  };
  for (const each of order) await make[each]();
  await untilMatches(PersistentVolumeClaims, "data", {
    metadata: { annotations: { [SELECTED_NODE_ANNOTATION]: nodeName } },
  });
});

test("the seeded class stays deleted after a restart, and a claim gets a default that comes later", async () => {
  const { client, cluster } = api;
  await client.delete(StorageClasses, { name: "local" });
  await cluster.apiserver.stop();
  cluster.apiserver = await cluster.startApiserver();
  await until(async () => expect((await client.list(StorageClasses)).items).toEqual([]));

  await create(PersistentVolumeClaims, "early", { spec: asking() });
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
  await client.create(StorageClasses, {
    metadata: { name: "late", annotations },
    provisioner: "example.com/disk",
  });
  await untilMatches(PersistentVolumeClaims, "early", {
    metadata: { annotations: { "volume.kubernetes.io/storage-provisioner": "example.com/disk" } },
    spec: { storageClassName: "late" },
  });

  // As a store looks that has never had the class.
  await client.patch(Namespaces, { name: "kube-system" }, { metadata: { annotations: null } });
  await cluster.apiserver.stop();
  cluster.apiserver = await cluster.startApiserver();
  const seeded = await until(() => client.get(StorageClasses, { name: "local" }));
  expect(seeded.metadata.annotations).toBeUndefined();
});
