import { findCondition } from "@reddwarf/core";
import fc from "fast-check";
import { plan } from "../src/deployment/plan";
import { DESIRED_REPLICAS, MAX_REPLICAS, REVISION, REVISION_HISTORY } from "../src/deployment/revisions";
import { boundsOf } from "../src/deployment/sizes";
import { deadlineMs, withStatus } from "../src/deployment/status";
import { templateHash, withHash } from "../src/deployment/template";
import { aReplicaSet, metadataOf, NOW_MS, secondsAgo, templateOf } from "./support/objects";

const rolling = (maxSurge, maxUnavailable) => ({
  type: "RollingUpdate",
  rollingUpdate: { maxSurge, maxUnavailable },
});
const RECREATE = { type: "Recreate" };

/** Ten replicas of v2, with at most 13 pods and at least 8 available. */
function aDeployment({ image = "v2", metadata = {}, status = {}, ...spec } = {}) {
  const standard = {
    replicas: 10,
    strategy: rolling(3, 2),
    progressDeadlineSeconds: 600,
    selector: { matchLabels: { app: "web" } },
  };
  return {
    metadata: metadataOf("web", { generation: 1, ...metadata }),
    spec: { ...standard, template: templateOf(image), ...spec },
    status,
  };
}

/** The set of image `v<revision>`, last sized for the standard Deployment. */
function v(revision, replicas, available = replicas, pods = replicas) {
  const annotations = { [REVISION]: String(revision), [DESIRED_REPLICAS]: "10", [MAX_REPLICAS]: "13" };
  return aReplicaSet(
    { replicas, template: withHash(templateOf(`v${revision}`), `hash${revision}`) },
    { name: `web-${revision}`, annotations },
    { replicas: pods, readyReplicas: available, availableReplicas: available, observedGeneration: 1 },
  );
}

const imageOf = (set) => set.spec.template.spec.containers[0].image;
const stepsFor = (deployment, sets, more = {}) =>
  plan(deployment, { sets, hasPods: () => false, isNameTaken: () => false, ...more });
const summarize = ({ op, set }) =>
  op === "delete" ? `delete ${imageOf(set)}` : `${op} ${imageOf(set)}=${set.spec.replicas}`;

describe("plan", () => {
  test.each([
    ["creates its first set at full size", {}, [], ["create v2=10"]],
    ["rests when complete", {}, [v(1, 0), v(2, 10)], []],
    ["scales", { replicas: 4 }, [v(1, 0), v(2, 10)], ["update v2=4"]],
    ["scales up from zero", {}, [v(1, 0), v(2, 0)], ["update v2=10"]],
    [
      "begins a rollout with all its surge and unavailability",
      {},
      [v(1, 10)],
      ["create v2=3", "update v1=8"],
    ],
    ["waits until old pods have gone before it adds more", {}, [v(1, 8, 10, 10), v(2, 3, 0)], []],
    ["fills the room that old pods left", {}, [v(1, 8), v(2, 3, 0)], ["update v2=5"]],
    ["stalls while the new pods are unavailable", {}, [v(1, 8), v(2, 5, 0)], []],
    ["trades old pods for available new ones", {}, [v(1, 8), v(2, 5, 3)], ["update v1=5"]],
    ["keeps unavailable old pods that may yet be needed", {}, [v(1, 8, 0), v(2, 5, 0)], []],
    [
      "drops a broken update before a working one",
      { image: "v3" },
      [v(1, 8), v(2, 5, 0)],
      ["create v3=0", "update v2=0"],
    ],
    ["recreates: old pods first", { strategy: RECREATE }, [v(1, 10)], ["create v2=0", "update v1=0"]],
    ["recreates: then the new", { strategy: RECREATE }, [v(1, 0), v(2, 0)], ["update v2=10"]],
    ["starts no rollout while paused", { paused: true }, [v(1, 10)], []],
    ["moves no rollout on while paused", { paused: true }, [v(1, 8), v(2, 5)], []],
    ["scales while paused", { paused: true, replicas: 12 }, [v(1, 10)], ["update v1=12"]],
    [
      "scales a rollout up in proportion",
      { replicas: 15 },
      [v(1, 8), v(2, 5, 0)],
      ["update v2=7", "update v1=11"],
    ],
    [
      "scales a rollout down in proportion",
      { replicas: 2 },
      [v(1, 8), v(2, 5, 0)],
      ["update v2=2", "update v1=3"],
    ],
    ["scales a rollout to zero", { replicas: 0 }, [v(1, 8), v(2, 5, 0)], ["update v2=0", "update v1=0"]],
    [
      "trims its history",
      { image: "v3", revisionHistoryLimit: 1 },
      [v(2, 0), v(1, 0), v(3, 10)],
      ["delete v1"],
    ],
    ["keeps its history during a rollout", { revisionHistoryLimit: 0 }, [v(1, 0), v(2, 10, 9)], []],
    ["never trims a set that has replicas", { paused: true, revisionHistoryLimit: 0 }, [v(1, 10)], []],
    ["does nothing while it is being deleted", { metadata: { deletionTimestamp: secondsAgo(1) } }, [], []],
  ])("%s", (_name, spec, sets, want) => {
    expect(stepsFor(aDeployment(spec), sets).map(summarize)).toEqual(want);
  });

  test("Recreate waits for pods that are still shutting down", () => {
    expect(
      stepsFor(aDeployment({ strategy: RECREATE }), [v(1, 0), v(2, 0)], { hasPods: () => true }),
    ).toEqual([]);
  });

  test("a rollback gives the old set the next revision and the change's cause", () => {
    const annotations = { "kubernetes.io/change-cause": "undo", [REVISION]: "2" };
    const [{ set }] = stepsFor(aDeployment({ image: "v1", metadata: { annotations } }), [v(1, 0), v(2, 10)]);
    expect(set.metadata.annotations).toMatchObject({
      ...annotations,
      [REVISION]: "3",
      [REVISION_HISTORY]: "1",
    });
  });

  test("a name that is taken leads to another", () => {
    const nameAt = (collisionCount) =>
      stepsFor(aDeployment({ status: { collisionCount } }), [])[0].set.metadata.name;
    expect(stepsFor(aDeployment(), [], { isNameTaken: (name) => name === nameAt(0) })).toEqual([
      { op: "rehash" },
    ]);
    expect(nameAt(1)).not.toBe(nameAt(0));
  });

  test("the longest name still gives its set a valid one", () => {
    const [{ set }] = stepsFor(
      aDeployment({ metadata: { name: `${"a".repeat(241)}.${"b".repeat(11)}` } }),
      [],
    );
    expect(set.metadata.name).toMatch(/^a{241}-\w{10}$/);
  });

  test("a rollout stays within its bounds and ends, in whatever order the pods move", () => {
    const share = fc.oneof(
      fc.nat(5),
      fc.nat(100).map((percent) => `${percent}%`),
    );
    const moves = fc.array(fc.nat(4), { maxLength: 200, size: "max" });
    const check = (replicas, surge, unavailable, order) => {
      let sets = [];
      const move = (deployment, choice) => {
        const status = sets[choice % 2]?.status;
        if (choice === 4) {
          for (const { set } of stepsFor(deployment, sets)) sets[Number(imageOf(set) === "v2")] = set;
        } else if (status) {
          const size = sets[choice % 2].spec.replicas;
          if (choice < 2) status.replicas += Math.sign(size - status.replicas);
          status.availableReplicas = Math.min(
            (status.availableReplicas ?? 0) + Number(choice >= 2),
            status.replicas,
          );
        }
      };
      const fairly = Array.from({ length: replicas * 20 }, (_, index) => index % 5);
      const [first, second] = ["v1", "v2"].map((image) =>
        aDeployment({ image, replicas, strategy: rolling(surge, unavailable) }),
      );
      for (const choice of fairly) move(first, choice);
      const total = (field) => sets.reduce((sum, { status }) => sum + (status[field] ?? 0), 0);
      for (const choice of [...order, ...fairly]) {
        move(second, choice);
        expect(
          total("replicas") <= boundsOf(second).podsMax &&
            total("availableReplicas") >= boundsOf(second).availableMin,
        ).toBe(true);
      }
      sets = sets.map(({ status }) => status.availableReplicas);
      expect(sets).toEqual([0, replicas]);
    };
    fc.assert(fc.property(fc.integer({ min: 1, max: 12 }), share, share, moves, check), {
      seed: 1,
      numRuns: 60,
    });
  });
});

test.each([
  [10, rolling("25%", "25%"), 13, 8],
  [1, rolling("25%", "25%"), 2, 1],
  [3, rolling(0, "10%"), 3, 2],
  [3, rolling(0, 9), 3, 0],
  [3, RECREATE, 3, 3],
])("%i replicas under %j are at most %i, with %i available", (replicas, strategy, podsMax, availableMin) => {
  expect(boundsOf(aDeployment({ replicas, strategy }))).toEqual({ replicas, podsMax, availableMin });
});

test("a template's hash depends on its content alone, and never changes between releases", () => {
  const reordered = {
    spec: { containers: [{ image: "a > b && c", name: "main" }] },
    metadata: { labels: { app: "web" } },
  };
  expect(templateHash(templateOf("a > b && c"))).toBe("2kdsmvnqrn");
  expect(templateHash(withHash(reordered, "earlier"))).toBe("2kdsmvnqrn");
  expect(templateHash(templateOf("other"))).not.toBe("2kdsmvnqrn");
});

describe("status", () => {
  const stalled = [v(1, 8), v(2, 5, 0)];
  const conditionOf = (deployment, type) => findCondition(deployment.status.conditions, type);

  test("sums its sets, and takes the revision of the current one", () => {
    const { metadata, status } = withStatus(aDeployment(), stalled, NOW_MS);
    expect(metadata.annotations).toEqual({ [REVISION]: "2" });
    expect(status).toMatchObject({
      observedGeneration: 1,
      replicas: 13,
      updatedReplicas: 5,
      availableReplicas: 8,
      unavailableReplicas: 5,
    });
  });

  test.each([
    [8, "True"],
    [7, "False"],
  ])("with %i available, Available is %s", (available, want) => {
    expect(conditionOf(withStatus(aDeployment(), [v(2, 10, available)], NOW_MS), "Available").status).toBe(
      want,
    );
  });

  // Each moment is [seconds, sets, the Progressing reason then, a change to the spec].
  test.each([
    [
      "a stalled rollout times out, and can recover",
      [
        [0, stalled, "NewReplicaSetCreated"],
        [600, stalled, "NewReplicaSetCreated"],
        [601, stalled, "ProgressDeadlineExceeded"],
        [700, [v(1, 8), v(2, 5, 1)], "ReplicaSetUpdated"],
      ],
    ],
    [
      "each advance moves the deadline",
      [
        [0, stalled, "NewReplicaSetCreated"],
        [500, [v(1, 8), v(2, 5, 1)], "ReplicaSetUpdated"],
        [1000, [v(1, 8), v(2, 5, 2)], "ReplicaSetUpdated"],
        [1500, [v(1, 8), v(2, 5, 2)], "ReplicaSetUpdated"],
        [1601, [v(1, 8), v(2, 5, 2)], "ProgressDeadlineExceeded"],
      ],
    ],
    [
      "a pause stops the clock",
      [
        [0, stalled, "NewReplicaSetCreated"],
        [10, stalled, "DeploymentPaused", { paused: true }],
        [5000, stalled, "DeploymentResumed", { paused: false }],
        [5600, stalled, "DeploymentResumed"],
        [5601, stalled, "ProgressDeadlineExceeded"],
      ],
    ],
    [
      "a new revision gets a new deadline",
      [
        [0, stalled, "NewReplicaSetCreated"],
        [601, stalled, "ProgressDeadlineExceeded"],
        [700, [...stalled, v(3, 0)], "NewReplicaSetCreated", { template: templateOf("v3") }],
      ],
    ],
    [
      "pods that fail after a rollout don't fail it",
      [
        [0, [v(2, 10)], "NewReplicaSetAvailable"],
        [5000, [v(2, 10, 0)], "NewReplicaSetAvailable"],
      ],
    ],
  ])("%s", (_name, moments) => {
    let deployment = aDeployment();
    for (const [seconds, sets, reason, change] of moments) {
      const atMs = NOW_MS + seconds * 1000;
      deployment = withStatus({ ...deployment, spec: { ...deployment.spec, ...change } }, sets, atMs);
      expect([seconds, conditionOf(deployment, "Progressing").reason]).toEqual([seconds, reason]);
      expect(deadlineMs(deployment)).toBeGreaterThan(atMs);
      expect(withStatus(deployment, sets, Math.min(atMs + 5000, deadlineMs(deployment) - 1))).toEqual(
        deployment,
      );
    }
  });

  test("shows a set's failure while it lasts", () => {
    const failing = v(2, 10, 0);
    failing.status.conditions = [
      { type: "ReplicaFailure", status: "True", reason: "FailedCreate", message: "quota" },
    ];
    const failed = withStatus(aDeployment(), [failing], NOW_MS);
    expect(conditionOf(failed, "ReplicaFailure")).toMatchObject(failing.status.conditions[0]);
    expect(conditionOf(withStatus(failed, [v(2, 10)], NOW_MS), "ReplicaFailure")).toBeUndefined();
  });
});
