import {
  controllerOf,
  ControllerRevisions,
  PersistentVolumeClaims,
  Pods,
  ReplicationControllers,
  StatefulSets,
} from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { podOf, useControlledCluster, workload } from "../support/controlled-cluster";

const api = useControlledCluster();
const { kubectl, create, get, list, record, untilCount, untilMatches } = api;
const names = async (resource) => (await list(resource)).map(({ metadata }) => metadata.name);
const untilNames = (resource, expected) => until(async () => expect(await names(resource)).toEqual(expected));
const images = async () => (await list(Pods)).map(({ spec }) => spec.containers[0].image);
const change = (resource, spec) => api.client.patch(resource, api.ref("web"), { spec });

describe("a StatefulSet", () => {
  const volumeClaimTemplates = [
    {
      metadata: { name: "data" },
      spec: {
        accessModes: ["ReadWriteOnce"],
        storageClassName: "",
        resources: { requests: { storage: "1Gi" } },
      },
    },
  ];
  const untilReady = (replicas) =>
    untilMatches(StatefulSets, "web", { status: { replicas, readyReplicas: replicas } });

  test("grows and shrinks in order, and gives a replaced pod its name and claim again", async () => {
    const changes = [];
    await record(
      Pods,
      ({ type, object }) => type === "MODIFIED" || changes.push(`${type} ${object.metadata.name}`),
    );
    await create(StatefulSets, "web", workload(3, { serviceName: "peers", volumeClaimTemplates }));
    await untilReady(3);
    const claims = await list(PersistentVolumeClaims);
    expect((await get(Pods, "web-1")).spec).toMatchObject({ hostname: "web-1", subdomain: "peers" });

    await change(StatefulSets, { replicas: 1 });
    await untilReady(1);
    const failing = await get(Pods, "web-0");
    await api.client.updateStatus(Pods, { ...failing, status: { phase: "Failed" } });
    await until(() =>
      expect(changes.join()).toBe(
        "ADDED web-0,ADDED web-1,ADDED web-2,DELETED web-2,DELETED web-1,DELETED web-0,ADDED web-0",
      ),
    );
    const uids = (objects) => objects.map(({ metadata }) => metadata.uid);
    expect(uids(await list(PersistentVolumeClaims))).toEqual(uids(claims));
    expect((await get(Pods, "web-0")).spec.volumes[0].persistentVolumeClaim.claimName).toBe("data-web-0");
  });

  test("deletes claims only as its retention policy says", async () => {
    const policy = (whenScaled, whenDeleted) => ({
      persistentVolumeClaimRetentionPolicy: { whenScaled, whenDeleted },
    });
    await create(StatefulSets, "web", workload(3, { volumeClaimTemplates, ...policy("Delete", "Delete") }));
    await untilReady(3);
    await change(StatefulSets, { replicas: 2 });
    await untilNames(PersistentVolumeClaims, ["data-web-0", "data-web-1"]);
    await change(StatefulSets, { replicas: 1, ...policy("Retain", "Delete") });
    await untilReady(1);

    const owners = async () => (await list(PersistentVolumeClaims)).map((claim) => controllerOf(claim)?.name);
    expect(await owners()).toEqual(["web", "web"]);
    await change(StatefulSets, policy("Retain", "Retain"));
    await until(async () => expect(await owners()).toEqual([undefined, undefined]));
    await change(StatefulSets, policy("Retain", "Delete"));
    await until(async () => expect(await owners()).toEqual(["web", undefined]));
    await api.client.delete(StatefulSets, api.ref("web"));
    await untilNames(PersistentVolumeClaims, ["data-web-1"]);
  });

  test("that is made again takes over its orphans without restarting them, and leaves other pods alone", async () => {
    await create(Pods, "stranger", podOf());
    await create(StatefulSets, "web", workload(2));
    await untilReady(2);
    const before = await list(Pods);
    await api.client.delete(StatefulSets, api.ref("web"), { propagationPolicy: "Orphan" });
    await api.untilGone(StatefulSets, "web");
    await create(StatefulSets, "web", workload(2));
    await untilMatches(StatefulSets, "web", { status: { updatedReplicas: 2, readyReplicas: 2 } });
    expect((await list(Pods)).map((pod) => [pod.metadata.uid, controllerOf(pod)?.name])).toEqual(
      before.map(({ metadata }, index) => [metadata.uid, index === 0 ? undefined : "web"]),
    );
    await untilCount(ControllerRevisions, 1);
  });

  describeWith(["kubectl"], "under kubectl rollout", () => {
    test("stops at its partition, is undone and restarted, and keeps a short history", async () => {
      const rollout = (verb, ...args) => kubectl("rollout", verb, "statefulset/web", ...args);
      const partition = (partition) => ({ updateStrategy: { rollingUpdate: { partition } } });
      await create(StatefulSets, "web", workload(3, { revisionHistoryLimit: 1, ...partition(2) }));
      await untilReady(3);
      await change(StatefulSets, { template: podOf("v2") });
      await rollout("status", "--timeout=45s");
      await api.client.delete(Pods, api.ref("web-0"), { gracePeriodSeconds: 0 });
      await until(async () => expect(await images()).toEqual(["v1", "v1", "v2"]));

      await change(StatefulSets, partition(0));
      await until(async () => expect(await images()).toEqual(["v2", "v2", "v2"]));
      expect(await rollout("undo", "--to-revision=2")).toContain("skipped rollback");
      await rollout("undo");
      await rollout("status", "--timeout=45s");
      expect(await images()).toEqual(["v1", "v1", "v1"]);
      await rollout("restart");
      await rollout("status", "--timeout=45s");
      await untilCount(ControllerRevisions, 2);
      expect((await rollout("history")).match(/^\d+/gm)).toEqual(["3", "4"]);
    });
  });
});

test("a ReplicationController adopts, fills up and releases", async () => {
  await create(Pods, "orphan", podOf());
  await create(ReplicationControllers, "web", workload(2, { selector: { app: "web" } }));
  await untilMatches(ReplicationControllers, "web", { status: { replicas: 2, availableReplicas: 2 } });
  await api.client.patch(Pods, api.ref("orphan"), { metadata: { labels: { app: "debug" } } });
  const kinds = (await untilCount(Pods, 3)).map((pod) => controllerOf(pod)?.kind);
  expect(kinds).toEqual([undefined, "ReplicationController", "ReplicationController"]);
});
