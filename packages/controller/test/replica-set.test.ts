import { plan } from "../src/replica-set/plan";
import { statusOf } from "../src/replica-set/status";
import { inParallel } from "../src/shared/in-parallel";
import { planClaims } from "../src/shared/ownership";
import { STEPS_PER_PASS_MAX } from "../src/shared/pod-writer";
import { nextAvailableAtMs } from "../src/shared/pods";
import { aPod, aReplicaSet, NOW_MS, secondsAgo } from "./support/objects";

const summarize = (step) => (step.op === "create" ? "create" : `delete ${step.pod.metadata.name}`);
const deleting = { deletionTimestamp: secondsAgo(1) };
const old = aPod("old");

describe("plan", () => {
  test.each([
    { name: "leaves a full set alone", pods: [old], want: [] },
    { name: "fills an empty set", replicas: 2, pods: [], want: ["create", "create"] },
    { name: "replaces a failed pod", pods: [aPod("p", { phase: "Failed" })], want: ["create"] },
    { name: "replaces a pod that is being deleted", pods: [aPod("p", deleting)], want: ["create"] },
    { name: "does nothing while it is being deleted", metadata: deleting, pods: [], want: [] },
    { name: "scales to zero", replicas: 0, pods: [old], want: ["delete old"] },
  ])("$name", ({ replicas = 1, metadata, pods, want }) => {
    expect(plan(aReplicaSet({ replicas }, metadata), pods, NOW_MS).map(summarize)).toEqual(want);
  });

  const cost = (value) => ({ annotations: { "controller.kubernetes.io/pod-deletion-cost": value } });
  test.each([
    [
      "unbound before bound",
      { node: "", phase: "Pending", ready: false },
      { phase: "Pending", ready: false },
    ],
    ["pending before running", { phase: "Pending", ready: false }, { ready: false }],
    ["unready before ready, whatever the cost", { ready: false, ...cost("9") }, {}],
    ["unavailable before available", { readyFor: 5, ...cost("9") }, {}],
    ["cheap before dear", cost("-1"), { readyFor: 60 }],
    ["lately ready before long ready", { readyFor: 60 }, {}],
    ["young before old", { creationTimestamp: secondsAgo(60) }, {}],
  ])("deletes %s", (_name, loser, keeper) => {
    const pods = [aPod("keeper", keeper), aPod("loser", loser)];
    expect(plan(aReplicaSet({ minReadySeconds: 10 }), pods, NOW_MS).map(summarize)).toEqual(["delete loser"]);
  });

  test("leaves the remaining pods spread over their nodes", () => {
    const pods = ["a1", "a2", "a3", "b1", "b2", "c1"].map((name) => aPod(name, { node: name[0] }));
    const deleted = plan(aReplicaSet({ replicas: 3 }), pods, NOW_MS).map(({ pod }) => pod.spec.nodeName);
    expect(deleted.sort()).toEqual(["a", "a", "b"]);
  });

  test.each([
    [12, 10, ["create"]],
    [13, 10, []],
    [13, 60, ["create"]],
  ])("with %i failed pods that are %i s old, does %j", (length, age, want) => {
    const pods = Array.from({ length }, (_, index) =>
      aPod(`p${index}`, { phase: "Failed", creationTimestamp: secondsAgo(age) }),
    );
    expect(plan(aReplicaSet(), pods, NOW_MS).map(summarize)).toEqual(want);
  });

  test("makes a huge set in several passes", () => {
    expect(plan(aReplicaSet({ replicas: 2 ** 31 - 1 }), [], NOW_MS)).toHaveLength(STEPS_PER_PASS_MAX);
  });

  test("makes pods that the set controls", () => {
    expect(plan(aReplicaSet(), [], NOW_MS)[0].pod.metadata).toMatchObject({
      generateName: "web-",
      labels: { app: "web" },
      ownerReferences: [{ kind: "ReplicaSet", uid: "uid-web", controller: true, blockOwnerDeletion: true }],
    });
  });
});

describe("claims", () => {
  const [stray, going] = [aPod("stray", { labels: { app: "other" } }), aPod("going", deleting)];

  test("adopts the live orphans that match, and releases what no longer does", () => {
    expect(planClaims(aReplicaSet(), [], [old, stray, going])).toEqual({ adopt: [old], release: [] });
    expect(planClaims(aReplicaSet(), [old, stray], [])).toEqual({ adopt: [], release: [stray] });
  });

  test("an owner that is being deleted claims nothing", () => {
    expect(planClaims(aReplicaSet({}, deleting), [stray], [old])).toEqual({ adopt: [], release: [] });
  });
});

describe("status", () => {
  const set = aReplicaSet({ minReadySeconds: 10 });
  const pods = [
    old,
    aPod("new", { readyFor: 4 }),
    aPod("sick", { ready: false, labels: {} }),
    aPod("going", deleting),
  ];

  test("counts the active pods", () => {
    expect(statusOf(set, pods, undefined, NOW_MS)).toEqual({
      replicas: 3,
      fullyLabeledReplicas: 2,
      readyReplicas: 2,
      availableReplicas: 1,
      observedGeneration: 1,
    });
    expect(nextAvailableAtMs(pods, set.spec.minReadySeconds, NOW_MS)).toBe(NOW_MS + 6000);
  });

  test("keeps the first message of a failure until it is over", () => {
    const status = statusOf(set, [], { reason: "FailedCreate", message: "first" }, NOW_MS);
    expect(status.conditions).toMatchObject([{ type: "ReplicaFailure", status: "True", message: "first" }]);
    expect(statusOf({ ...set, status }, [], { reason: "FailedCreate", message: "second" }, NOW_MS)).toEqual(
      status,
    );
    expect(statusOf({ ...set, status }, [], undefined, NOW_MS).conditions).toBeUndefined();
  });
});

describe("inParallel", () => {
  const items = Array.from({ length: 500 }, (_, index) => index);

  test("works on each item once", async () => {
    const done = [];
    await inParallel(items, async (item) => done.push(item));
    expect(done).toEqual(items);
  });

  test.each([
    [0, 1],
    [100, 140],
  ])("stops soon after a failure at item %i", async (failsFrom, triedMax) => {
    const work = jest.fn(async (item) => item >= failsFrom && Promise.reject(new Error("refused")));
    await expect(inParallel(items, work)).rejects.toThrow("refused");
    expect(work.mock.calls.length).toBeLessThanOrEqual(triedMax);
  });
});
