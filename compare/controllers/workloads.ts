import {
  DaemonSets,
  Deployments,
  Nodes,
  Pods,
  ReplicaSets,
  ReplicationControllers,
  StatefulSets,
} from "@reddwarf/core";
import { broken, claimSpec, LABELS, namesOf, ownersOf, runs, template, times, workload } from "./objects";

export function deployments({ create, patch, remove, kubectl, agree }) {
  const change = (spec) => patch(Deployments, "web", { spec });

  test("is created, rolled, undone, restarted and deleted", async () => {
    await create(Deployments, "web", workload({ replicas: 3, revisionHistoryLimit: 1 }));
    await agree(runs(...times(3, "v1")));
    const metadata = { annotations: { "kubernetes.io/change-cause": "second" } };
    await patch(Deployments, "web", { metadata, spec: { template: template("v2") } });
    await agree(runs(...times(3, "v2")));
    await kubectl("rollout", "undo", "deployment/web");
    await agree(runs(...times(3, "v1")));
    await kubectl("rollout", "restart", "deployment/web");
    await agree(({ ReplicaSet }) => expect(namesOf(ReplicaSet)).toEqual(["web-hash3", "web-hash4"]));
    await remove(Deployments, "web");
    await agree(runs());
  });

  test("is recreated", async () => {
    await create(Deployments, "web", workload({ replicas: 2, strategy: { type: "Recreate" } }));
    await agree(runs("v1", "v1"));
    await change({ template: broken() });
    await agree(runs("broken?", "broken?"));
  });

  test("is paused, changed, scaled and resumed", async () => {
    await create(Deployments, "web", workload({ replicas: 2 }));
    await agree(runs("v1", "v1"));
    await change({ paused: true, template: template("v2") });
    await change({ replicas: 3 });
    await agree(runs(...times(3, "v1")));
    await change({ paused: false });
    await agree(runs(...times(3, "v2")));
    await change({ replicas: 0 });
    await agree(runs());
  });

  test("is scaled in proportion while its rollout is stuck", async () => {
    const strategy = { rollingUpdate: { maxSurge: 3, maxUnavailable: 2 } };
    await create(Deployments, "web", workload({ replicas: 10, strategy }));
    await agree(runs(...times(10, "v1")));
    await change({ template: broken() });
    await agree(runs(...times(8, "v1"), ...times(5, "broken?")));
    await change({ replicas: 15 });
    await agree(runs(...times(11, "v1"), ...times(7, "broken?")));
    await change({ replicas: 4 });
    await agree(({ Pod }) => expect(Pod.length).toBeLessThanOrEqual(7));
  });

  test("passes its deadline", async () => {
    await create(Deployments, "web", workload({ template: broken(), progressDeadlineSeconds: 2 }));
    await agree(({ Deployment }) =>
      expect(Deployment[0].status.conditions[1].reason).toBe("ProgressDeadlineExceeded"),
    );
  });
}

export function replicators({ create, patch, remove, agree }) {
  test.each([
    ["ReplicaSet", ReplicaSets, { matchLabels: LABELS }],
    ["ReplicationController", ReplicationControllers, LABELS],
  ])("%s adopts, releases and orphans", async (_kind, resource, selector) => {
    const owned =
      (...owners) =>
      (objects) =>
        expect(ownersOf(objects.Pod)).toEqual(owners);
    await create(Pods, "stray", template("stray"));
    await create(resource, "web", workload({ replicas: 2, selector }));
    await agree(owned(resource.kind, resource.kind));
    await patch(Pods, "stray", { metadata: { labels: { app: "debug" } } });
    await agree(owned(undefined, resource.kind, resource.kind));
    await patch(resource, "web", {
      spec: { replicas: 3, template: template("v2", { serviceAccountName: "none" }) },
    });
    await agree((objects) => expect(objects[resource.kind][0].status.conditions).toHaveLength(1));
    await remove(resource, "web", { propagationPolicy: "Orphan" });
    await agree(owned(undefined, undefined, undefined));
  });
}

export function statefulSets({ create, patch, remove, kubectl, agree, differ }) {
  const change = (spec) => patch(StatefulSets, "web", { spec });
  const partition = (partition) => ({
    updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition } },
  });
  const volumeClaimTemplates = [{ metadata: { name: "data", labels: { tier: "disk" } }, spec: claimSpec() }];
  const retention = (whenScaled, whenDeleted) => ({
    persistentVolumeClaimRetentionPolicy: { whenScaled, whenDeleted },
  });
  /** No scheduler takes its pods, so they stay pending. */
  const claiming = (spec) =>
    workload({
      volumeClaimTemplates,
      podManagementPolicy: "Parallel",
      template: template("v1", { schedulerName: "nobody" }),
      ...spec,
    });
  const claims =
    (...owners) =>
    (objects) =>
      expect(ownersOf(objects.PersistentVolumeClaim)).toEqual(owners);

  test("is scaled, and moves its ordinals", async () => {
    await create(StatefulSets, "web", workload({ replicas: 3, serviceName: "peers" }));
    await agree(runs(...times(3, "v1")));
    await change({ replicas: 2, ordinals: { start: 2 } });
    await agree(({ Pod }) => expect(namesOf(Pod)).toEqual(["web-2", "web-3"]));
    await change({ replicas: 0 });
    await agree(runs());
  });

  test("is updated down to a partition, then wholly, and undone", async () => {
    await create(StatefulSets, "web", workload({ replicas: 3, revisionHistoryLimit: 1, ...partition(2) }));
    await agree(runs(...times(3, "v1")));
    await change({ template: template("v2") });
    await agree(runs("v1", "v1", "v2"));
    await remove(Pods, "web-0");
    await agree(runs("v1", "v1", "v2"));
    await change(partition(0));
    await agree(runs(...times(3, "v2")));
    await kubectl("rollout", "undo", "statefulset/web");
    await agree(runs(...times(3, "v1")));
    await change({ template: template("v3") });
    await agree(runs(...times(3, "v3")));
    await change({ template: broken() });
    await agree(runs("v3", "v3", "broken?"));
  });

  test("is updated on delete, and adopts its orphans", async () => {
    const spec = { replicas: 2, updateStrategy: { type: "OnDelete" } };
    await create(StatefulSets, "web", workload(spec));
    await agree(runs("v1", "v1"));
    await change({ template: template("v2") });
    await agree(({ ControllerRevision }) => expect(ControllerRevision).toHaveLength(2));
    await remove(Pods, "web-0");
    await agree(runs("v1", "v2"));
    await remove(StatefulSets, "web", { propagationPolicy: "Orphan" });
    await agree(({ StatefulSet }) => expect(StatefulSet).toEqual([]));
    await create(StatefulSets, "web", workload({ ...spec, template: template("v2") }));
    await agree(({ Pod }) => expect(ownersOf(Pod)).toEqual(times(2, "StatefulSet")));
  });

  test("keeps and deletes its claims", async () => {
    await create(StatefulSets, "web", claiming({ replicas: 3 }));
    await agree(claims(undefined, undefined, undefined));
    await change({ replicas: 2 });
    await agree(runs("v1?", "v1?"));
    await change(retention("Delete", "Delete"));
    await agree(claims("StatefulSet", "StatefulSet", undefined));
    await change({ replicas: 1 });
    await agree(claims("StatefulSet", undefined));
    await remove(StatefulSets, "web");
    await agree(claims(undefined));
  });

  test("differs in the claim of a pod that was gone when the policy became Retain", async () => {
    await create(StatefulSets, "web", claiming({ replicas: 2, ...retention("Retain", "Delete") }));
    await agree(runs("v1?", "v1?"));
    await change({ replicas: 1 });
    await agree(runs("v1?"));
    await change(retention("Retain", "Retain"));
    await differ({ theirs: claims(undefined, "StatefulSet"), ours: claims(undefined, undefined) });
  });
}

export function daemonSets({ create, patch, kubectl, agree, differ }) {
  const change = (spec) => patch(DaemonSets, "web", { spec });
  const taint = (effect) =>
    patch(Nodes, "node-a", { spec: { taints: effect ? [{ key: "repair", effect }] : null } });
  afterEach(() => taint(undefined));

  test("follows selectors and taints", async () => {
    await create(DaemonSets, "web", workload({ template: template("v1", { hostNetwork: true }) }));
    await agree(runs(...times(3, "v1")));
    await taint("NoSchedule");
    // Kubernetes counts again only when something else changes.
    await change({ revisionHistoryLimit: 5 });
    await agree(({ DaemonSet }) => expect(DaemonSet[0].status.numberMisscheduled).toBe(1));
    await taint("NoExecute");
    await agree(runs("v1", "v1"));
    await change({ template: template("v2", { nodeSelector: { "kubernetes.io/hostname": "node-b" } }) });
    await agree(runs("v2"));
  });

  test.each([
    ["replacing", { maxUnavailable: 1 }, ["v1", "v1"]],
    ["surging", { maxUnavailable: 0, maxSurge: 1 }, ["v1", "v1", "v1"]],
  ])("is rolled by %s, undone, and stuck", async (_name, rollingUpdate, survivors) => {
    await create(DaemonSets, "web", workload({ updateStrategy: { rollingUpdate }, revisionHistoryLimit: 1 }));
    await agree(runs(...times(3, "v1")));
    await change({ template: template("v2") });
    await agree(runs(...times(3, "v2")));
    await kubectl("rollout", "undo", "daemonset/web");
    await agree(runs(...times(3, "v1")));
    await change({ template: broken(), revisionHistoryLimit: 5 });
    // Either may begin on any node.
    await differ({ theirs: runs(...survivors, "broken?"), ours: runs(...survivors, "broken?") });
    await change({ template: template("v3", { readinessGates: null }) });
    await agree(runs(...times(3, "v3")));
  });

  test("differs in what its history limit counts", async () => {
    const kept =
      (count) =>
      ({ ControllerRevision }) =>
        expect(ControllerRevision).toHaveLength(count);
    await create(
      DaemonSets,
      "web",
      workload({ revisionHistoryLimit: 1, updateStrategy: { type: "OnDelete" } }),
    );
    await agree(runs(...times(3, "v1")));
    await change({ template: template("v2") });
    await agree(kept(2));
    await change({ template: template("v3") });
    await differ({ theirs: kept(2), ours: kept(3) });
  });

  test("differs on a node that lacks its brand", async () => {
    const annotations = { "reddwarf.io/zone-brand": "bhyve" };
    await create(
      DaemonSets,
      "web",
      workload({ template: { ...template(), metadata: { labels: LABELS, annotations } } }),
    );
    await differ({ theirs: runs(...times(3, "v1?")), ours: runs() });
  });

  test("differs on a node where its old pod could not be replaced", async () => {
    await create(DaemonSets, "web", workload());
    await agree(runs(...times(3, "v1")));
    await taint("NoSchedule");
    await change({ template: template("v2") });
    await differ({ theirs: runs("v2", "v2"), ours: runs("v1", "v2", "v2") });
  });
}
