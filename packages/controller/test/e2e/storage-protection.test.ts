import { PersistentVolumeClaims, PersistentVolumes, Pods } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { useControlledCluster } from "../support/controlled-cluster";

const api = useControlledCluster();
const { create, get, ref, untilGone } = api;
const accessModes = ["ReadWriteOnce"];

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
  const { client } = api;
  const spec = { accessModes, capacity: { storage: "1Gi" }, hostPath: { path: "/data" } };
  const setPhase = (phase) =>
    client.patch(PersistentVolumes, { name: "bound" }, { status: { phase } }, { subresource: "status" });
  const isGone = async (name) => !(await client.find(PersistentVolumes, { name }));
  for (const name of ["bound", "free"]) await client.create(PersistentVolumes, { metadata: { name }, spec });
  await setPhase("Bound");
  for (const name of ["bound", "free"]) await client.delete(PersistentVolumes, { name });
  await until(() => isGone("free"));
  expect(await isGone("bound")).toBe(false);

  await setPhase("Released");
  await until(() => isGone("bound"));
});
