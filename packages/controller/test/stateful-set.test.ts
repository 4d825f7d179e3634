import { controllerReference, Pods, StatefulSets } from "@reddwarf/core";
import {
  beyondHistory,
  plan as planHistory,
  REVISION_LABEL,
  templateOf as templateIn,
} from "../src/controller-revision/plan";
import { STEPS_PER_PASS_MAX } from "../src/shared/pod-writer";
import { hasDoomedClaim, planClaims } from "../src/stateful-set/claims";
import { podFor, splitOrdinal } from "../src/stateful-set/identity";
import { plan } from "../src/stateful-set/plan";
import { statusOf } from "../src/stateful-set/status";
import { aPod, aReplicaSet, metadataOf, NOW_MS, secondsAgo, templateOf } from "./support/objects";

const aSet = (spec = {}) =>
  aReplicaSet({ replicas: 3, volumeClaimTemplates: [{ metadata: { name: "data" } }], ...spec });
const member = (ordinal, revision = "new", more = {}) =>
  aPod(`web-${ordinal}`, { labels: { [REVISION_LABEL]: revision }, ...more });
const members = (...revisions) => revisions.map((revision, ordinal) => member(ordinal, revision));
const version = (name) => ({ name, template: templateOf(name) });
const observe = (pods, more = {}) => ({
  pods,
  current: version("old"),
  update: version("new"),
  mustWait: () => false,
  heldUntilMs: () => 0,
  nowMs: NOW_MS,
  ...more,
});
const GOING = { deletionTimestamp: secondsAgo(1) };
const UNREADY = { ready: false };
const FAILED = { phase: "Failed", ready: false };
const PARALLEL = { podManagementPolicy: "Parallel" };
const partition = (partition) => ({ updateStrategy: { rollingUpdate: { partition } } });

describe("the plan", () => {
  test.each([
    ["begins with the first", {}, [], ["+web-0 new"]],
    ["begins at ordinals.start", { ordinals: { start: 5 } }, [], ["+web-5 new"]],
    ["waits for readiness", {}, [member(0, "new", UNREADY)], []],
    ["waits out minReadySeconds", { minReadySeconds: 9 }, [member(0, "new", { readyFor: 8 })], []],
    [
      "never makes a pod before its namesake is gone",
      PARALLEL,
      [member(0, "new", GOING), member(1), member(2)],
      [],
    ],
    ["makes all at once in parallel", PARALLEL, [member(0, "new", UNREADY)], ["+web-1 new", "+web-2 new"]],
    ["clears a failed pod", {}, [member(0), member(1, "new", FAILED)], ["-web-1"]],
    ["shrinks from the top, by number", { replicas: 1 }, [member(0), member(9), member(10)], ["-web-10"]],
    ["shrinks one at a time", { replicas: 1 }, [member(0), member(1), member(2, "new", GOING)], []],
    ["does not shrink while unwell", { replicas: 1 }, [member(0, "new", UNREADY), member(1)], []],
    [
      "shrinks at once in parallel",
      { replicas: 0, ...PARALLEL },
      members("new", "new"),
      ["-web-1", "-web-0"],
    ],
    [
      "drops what is below the start",
      { replicas: 1, ordinals: { start: 1 } },
      members("new", "new"),
      ["-web-0"],
    ],
    ["updates from the top", {}, members("old", "old", "new"), ["-web-1"]],
    [
      "updates one at a time in parallel too",
      PARALLEL,
      [...members("old", "old"), member(2, "new", UNREADY)],
      [],
    ],
    [
      "deletes a failed old pod once",
      PARALLEL,
      [...members("old", "old"), member(2, "old", FAILED)],
      ["-web-2"],
    ],
    ["stops at the partition", partition(2), members("old", "old", "new"), []],
    [
      "keeps the old template below it",
      { ...partition(1), ...PARALLEL },
      [member(2)],
      ["+web-0 old", "+web-1 new"],
    ],
    ["counts it from the start", { ...partition(1), ordinals: { start: 5 } }, [], ["+web-5 old"]],
    ["leaves OnDelete alone", { updateStrategy: { type: "OnDelete" } }, members("old", "old", "old"), []],
  ])("%s", (_name, spec, pods, expected) => {
    const summary = ({ op, pod: { metadata, spec } }) =>
      op === "create" ? `+${metadata.name} ${spec.containers[0].image}` : `-${metadata.name}`;
    expect(plan(aSet(spec), observe(pods)).map(summary)).toEqual(expected);
  });

  test("waits for a claim to go, and out a back-off", () => {
    expect(plan(aSet(), observe([], { mustWait: () => true }))).toEqual([]);
    expect(plan(aSet(), observe([member(0, "new", FAILED)], { heldUntilMs: () => NOW_MS + 1 }))).toEqual([]);
  });

  test("takes any number of replicas in passes", () => {
    expect(plan(aSet({ replicas: 2 ** 31 - 1, ...PARALLEL }), observe([]))).toHaveLength(STEPS_PER_PASS_MAX);
  });
});

test("a name has one reading", () => {
  const names = ["a-1-2", "a-0", "a-01", "a-", "a", "a-1e3"];
  expect(names.map(splitOrdinal).filter(Boolean)).toEqual([
    { stem: "a-1", ordinal: 2 },
    { stem: "a", ordinal: 0 },
  ]);
});

test("a claim takes the place of the template's volume of its name", () => {
  const template = { spec: { volumes: [{ name: "other" }, { name: "data", emptyDir: {} }] } };
  expect(podFor(aSet(), 1, { name: "new", template }).spec.volumes).toEqual([
    { name: "data", persistentVolumeClaim: { claimName: "data-web-1" } },
    { name: "other" },
  ]);
});

test("the current revision moves when all pods are updated and ready", () => {
  const status = (last) => statusOf(aSet(), observe([...members("new", "new"), last]));
  expect(status(member(2, "old"))).toMatchObject({
    currentRevision: "old",
    currentReplicas: 1,
    updatedReplicas: 2,
  });
  expect(status(member(2, "new", UNREADY))).toMatchObject({ currentRevision: "old", readyReplicas: 2 });
  expect(status(member(2))).toMatchObject({ currentRevision: "new", currentReplicas: 3 });
});

describe("claims", () => {
  const claimsOf = (metadata) => ({
    named: (name) => (name === "data-web-1" ? { metadata: metadataOf(name, metadata) } : undefined),
    owned: [],
  });
  const bySet = controllerReference(StatefulSets, aSet());
  const byPod = controllerReference(Pods, member(1));
  const byOther = { kind: "Operator", name: "other", uid: "other", controller: true };
  test.each([
    ["Retain", "Retain", 1, [byPod], []],
    ["Retain", "Delete", 1, [], [bySet]],
    ["Delete", "Retain", 2, [], undefined],
    ["Delete", "Retain", 1, [], [byPod]],
    ["Delete", "Delete", 1, [bySet], [byPod]],
    ["Delete", "Delete", 2, [byPod], [bySet]],
    ["Delete", "Delete", 1, [byOther], undefined],
  ])(
    "scaled %s, deleted %s, %i replicas, case %#",
    (whenScaled, whenDeleted, replicas, ownerReferences, expected) => {
      const set = aSet({ replicas, persistentVolumeClaimRetentionPolicy: { whenScaled, whenDeleted } });
      expect(planClaims(set, [member(1)], [], claimsOf({ ownerReferences }))[0]?.owners).toEqual(expected);
    },
  );

  test("are made for new and pending pods that lack them", () => {
    const pods = [member(0, "new", { phase: "Pending" }), member(3)];
    const steps = planClaims(aSet({ replicas: 4 }), pods, ["web-1", "web-2"], claimsOf({}));
    expect(steps.map(({ claim }) => claim.metadata.name)).toEqual(["data-web-2", "data-web-0"]);
  });

  test.each([
    ["has no owner", {}, false],
    ["is the set's", { ownerReferences: [bySet] }, false],
    ["is being deleted", GOING, true],
    ["was a former pod's", { ownerReferences: [byPod] }, true],
    ["was a former set's", { ownerReferences: [{ ...bySet, uid: "former" }] }, true],
  ])("a new pod waits for one that %s: %#", (_name, metadata, waits) => {
    expect(hasDoomedClaim(aSet(), "web-1", claimsOf(metadata))).toBe(waits);
  });
});

describe("history", () => {
  const kind = { resource: StatefulSets, hashLabel: "hash" };
  const stepFor = (set, owned = [], isNameTaken = () => false) => planHistory(kind, set, owned, isNameTaken);
  const revisionOf = (image, revision) => ({
    ...stepFor(aSet({ template: templateOf(image) })).revision,
    revision,
  });
  const owned = [revisionOf("v3", 7), revisionOf("v1", 2), revisionOf("v2", 5)];

  test.each([
    ["v3", "keep", 7],
    ["v1", "renumber", 8],
    ["v4", "create", 8],
  ])("for the template %s: %s", (image, op, revision) => {
    const step = stepFor(aSet({ template: templateOf(image) }), owned);
    expect(step).toMatchObject({ op, revision: { revision } });
    expect(templateIn(step.revision)).toEqual(templateOf(image));
  });

  test("a name fits a label, and a taken one is hashed again", () => {
    const set = { ...aSet(), metadata: metadataOf("w".repeat(60)) };
    const { name } = stepFor(set).revision.metadata;
    const isTaken = (other) => other === name;
    expect(name).toHaveLength(63);
    expect(stepFor(set, [], isTaken).op).toBe("rehash");
    expect(stepFor({ ...set, status: { collisionCount: 1 } }, [], isTaken).op).toBe("create");
  });

  test("a revision that holds no template matches none", () => {
    expect(stepFor(aSet(), [{ metadata: metadataOf("odd"), data: { spec: 1 }, revision: 1 }]).op).toBe(
      "create",
    );
  });

  test("the oldest that are not in use go", () => {
    const dropped = (revisionHistoryLimit) =>
      beyondHistory(aSet({ revisionHistoryLimit }), owned, ({ revision }) => revision === 2).map(
        ({ revision }) => revision,
      );
    expect([0, 1, 2, -1].map(dropped)).toEqual([[5, 7], [5], [], []]);
  });
});
