import {
  controllerOf,
  Deployments,
  findCondition,
  isPodReady,
  Pods,
  ReplicaSets,
  ServiceAccounts,
} from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { podOf, useControlledCluster, workload } from "../support/controlled-cluster";

const api = useControlledCluster();
const { kubectl, create, get, list, record, untilCount, untilMatches } = api;
const imageOf = (pod) => pod.spec.containers[0].image;
const images = async () => (await list(Pods)).map(imageOf).sort();
const rolledOut = () => kubectl("rollout", "status", "deployment/web", "--timeout=45s");
const setImage = (image) => kubectl("set", "image", "deployment/web", `main=${image}`);

describe("a ReplicaSet", () => {
  test("adopts a matching pod, replaces a deleted one, and releases one that is relabelled", async () => {
    await create(Pods, "orphan", podOf());
    await create(ReplicaSets, "web", workload(2));
    await untilMatches(ReplicaSets, "web", {
      status: { replicas: 2, readyReplicas: 2, availableReplicas: 2 },
    });
    const [orphan, made] = await untilCount(Pods, 2);
    expect(controllerOf(orphan).name).toBe("web");

    await api.client.delete(Pods, made.metadata);
    await api.client.patch(Pods, orphan.metadata, { metadata: { labels: { app: "debug" } } });
    await api.untilGone(Pods, made.metadata.name);
    await until(async () =>
      expect((await list(Pods)).map((pod) => controllerOf(pod)?.name)).toEqual([undefined, "web", "web"]),
    );
  });

  test("counts a pod as available once it has been ready for long enough", async () => {
    const seen = [];
    await record(ReplicaSets, ({ object: { status } }) =>
      seen.push([status.readyReplicas, status.availableReplicas]),
    );
    await create(ReplicaSets, "web", workload(1, { minReadySeconds: 3 }));
    await until(() =>
      expect(seen.slice(-2)).toEqual([
        [1, undefined],
        [1, 1],
      ]),
    );
  });

  test("says why its pods are refused, and goes on when they no longer are", async () => {
    await create(ReplicaSets, "web", workload(3, { template: podOf("v1", { serviceAccountName: "late" }) }));
    const failure = {
      type: "ReplicaFailure",
      reason: "FailedCreate",
      message: expect.stringContaining("late"),
    };
    await untilMatches(ReplicaSets, "web", { status: { conditions: [failure] } });
    await create(ServiceAccounts, "late");
    await untilMatches(ReplicaSets, "web", { status: { readyReplicas: 3 } });
    expect((await get(ReplicaSets, "web")).status.conditions).toBeUndefined();
  });
});

test("a large Deployment makes each pod once, with few status writes", async () => {
  let [made, writes] = [0, 0];
  await record(Pods, ({ type }) => (made += Number(type === "ADDED")));
  await record(ReplicaSets, () => writes++);
  await create(Deployments, "web", workload(300, { template: podOf("v1", { nodeName: undefined }) }));
  await untilMatches(Deployments, "web", { status: { updatedReplicas: 300 } });
  await until(() => made >= 300);
  expect([made, (await list(Pods)).length]).toEqual([300, 300]);
  expect(writes).toBeLessThanOrEqual(3);
});

test("a ReplicaSet does not overshoot when the API server dies amid its writes", async () => {
  const { cluster } = api;
  let made = 0;
  await record(Pods, ({ type }) => {
    if (type === "ADDED" && ++made === 50) cluster.apiserver.child.kill("SIGKILL");
  });
  await create(ReplicaSets, "web", workload(300, { template: podOf("v1", { nodeName: undefined }) }));
  await cluster.apiserver.finished;
  cluster.apiserver = await cluster.startApiserver();
  await untilMatches(ReplicaSets, "web", { status: { replicas: 300 } });
  await until(() => made >= 300);
  expect([made, (await list(Pods)).length]).toEqual([300, 300]);
});

describeWith(["kubectl"], "a Deployment", () => {
  test("rolls out within its bounds, keeps a history, and rolls back", async () => {
    await create(
      Deployments,
      "web",
      workload(6, { strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } } }),
    );
    await rolledOut();
    await untilMatches(Deployments, "web", { metadata: { generation: 1 } });
    const pods = await record(Pods, () => undefined);
    const moments = [];
    pods.subscribe(() => {
      const active = pods.cache.list().filter(({ metadata }) => !metadata.deletionTimestamp);
      moments.push({ pods: active.length, ready: active.filter(isPodReady).length });
    });

    await setImage("v2");
    await rolledOut();
    await until(async () => expect(await images()).toEqual(Array(6).fill("v2")));
    await kubectl("annotate", "deployment/web", "kubernetes.io/change-cause=second");
    await kubectl("rollout", "undo", "deployment/web");
    await rolledOut();
    await until(async () => expect(await images()).toEqual(Array(6).fill("v1")));
    expect(await kubectl("rollout", "history", "deployment/web")).toMatch(/^2 +second\n3 +<none>$/m);
    expect(moments.filter(({ pods, ready }) => pods > 7 || ready < 5)).toEqual([]);
    expect(await list(ReplicaSets)).toHaveLength(2);
    expect(await kubectl("describe", "deployment/web")).toMatch(
      /ScalingReplicaSet .* Scaled up replica set web-\w+ from 0 to 6/,
    );
  });

  test("stops a broken rollout at its deadline, scales it in proportion, and recovers", async () => {
    const strategy = { rollingUpdate: { maxSurge: 3, maxUnavailable: 2 } };
    await create(
      Deployments,
      "web",
      workload(10, { strategy, progressDeadlineSeconds: 1, revisionHistoryLimit: 0 }),
    );
    await untilMatches(Deployments, "web", { status: { availableReplicas: 10 } });
    await setImage("broken");
    await untilMatches(Deployments, "web", { status: { updatedReplicas: 5, availableReplicas: 8 } });
    await expect(rolledOut()).rejects.toThrow("exceeded its progress deadline");

    await kubectl("scale", "deployment/web", "--replicas=15");
    await until(async () =>
      expect(await images()).toEqual([...Array(7).fill("broken"), ...Array(11).fill("v1")]),
    );
    await kubectl("rollout", "undo", "deployment/web");
    await untilMatches(Deployments, "web", { status: { replicas: 15, availableReplicas: 15 } });
    await rolledOut();
    await untilCount(ReplicaSets, 1);
  });

  test("holds a change back while it is paused", async () => {
    await create(Deployments, "web", workload(1));
    await rolledOut();
    await kubectl("rollout", "pause", "deployment/web");
    await setImage("v2");
    await kubectl("scale", "deployment/web", "--replicas=2");
    await untilMatches(Deployments, "web", { status: { availableReplicas: 2 } });
    expect(await images()).toEqual(["v1", "v1"]);
    expect(findCondition((await get(Deployments, "web")).status.conditions, "Progressing").reason).toBe(
      "DeploymentPaused",
    );
    await kubectl("rollout", "resume", "deployment/web");
    await until(async () => expect(await images()).toEqual(["v2", "v2"]));
  });

  test("with Recreate, starts no new pod until the old one has ended", async () => {
    await create(
      Deployments,
      "web",
      workload(1, { strategy: { type: "Recreate" }, template: podOf("lingering") }),
    );
    await rolledOut();
    await setImage("v2");
    await until(async () => expect((await get(Deployments, "web")).status.replicas).toBeUndefined());
    expect((await list(ReplicaSets)).map(({ spec }) => spec.replicas)).toEqual([0, 0]);
    await kubectl("delete", "pods", "--all", "--force");
    await until(async () => expect(await images()).toEqual(["v2"]));
  });
});
