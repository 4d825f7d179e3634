import fc from "fast-check";
import { NO_STREAK, streakAfter, streakEndsAtMs } from "../src/job/back-off";
import { IndexSet } from "../src/job/index-set";
import { plan } from "../src/job/plan";
import { indexedPodFor, isManagedHere, TRACKING_FINALIZER } from "../src/job/pods";
import { aPod, metadataOf, NOW_MS, secondsAgo, templateOf } from "./support/objects";

const INDEX = "batch.kubernetes.io/job-completion-index";
const FAILURES = "batch.kubernetes.io/job-index-failure-count";
const indexed = { completionMode: "Indexed", completions: 4, parallelism: 2 };
const perIndex = { ...indexed, completions: 2, backoffLimitPerIndex: 1 };
const onFailure = { template: { spec: { restartPolicy: "OnFailure", containers: [] } } };
const onExit = (action, operator = "In") => ({
  podFailurePolicy: { rules: [{ action, onExitCodes: { operator, values: [1] } }] },
});
const succeedsBy = (rule) => ({ ...indexed, successPolicy: { rules: [rule] } });

const aJob = (spec, status) => ({
  metadata: metadataOf("work"),
  spec: { parallelism: 1, completions: 1, backoffLimit: 6, template: templateOf("v1"), ...spec },
  status: { startTime: secondsAgo(100), ...status },
});

function running(name, { index, failures, restartCount = 0, ...more } = {}) {
  const annotations = { [INDEX]: index?.toString(), [FAILURES]: failures?.toString() };
  const pod = aPod(name, { finalizers: [TRACKING_FINALIZER], annotations, ...more });
  return { ...pod, status: { ...pod.status, containerStatuses: [{ name: "main", restartCount }] } };
}

function exited(exitCode, name, { ago = 1000, ...more } = {}) {
  const state = { terminated: { exitCode, finishedAt: secondsAgo(ago) } };
  const status = { phase: exitCode ? "Failed" : "Succeeded", containerStatuses: [{ name: "main", state }] };
  return { ...running(name, more), status };
}
const leaving = (name, more) => running(name, { deletionTimestamp: secondsAgo(1000), ...more });
const planFor = (job, pods) => plan(job, pods, streakAfter(NO_STREAK, job, pods), NOW_MS);

function summaryOf({ status, release, track, stop, create, wakeAtMs }) {
  const named = (verb, pods) => pods.map(({ metadata }) => `${verb} ${metadata.name}`);
  return [
    ...(status.conditions ?? []).map(({ type, reason }) => `${type}:${reason}`),
    ...(status.uncountedTerminatedPods.failed ?? []).map((uid) => `charge ${uid.slice(4)}`),
    ...named("release", release),
    ...named("track", track),
    ...named("stop", stop),
    ...create.map(({ metadata: { annotations: on = {} } }) =>
      ["create", on[INDEX], on[FAILURES]].filter(Boolean).join(" "),
    ),
    ...(wakeAtMs < Infinity ? [`wake ${(wakeAtMs - NOW_MS) / 1000}`] : []),
  ].join(", ");
}

test.each([
  [
    "starts no more than are left",
    { parallelism: 5, completions: 3 },
    { succeeded: 1 },
    [],
    "create, create",
  ],
  [
    "lets a work queue drain",
    { parallelism: 3, completions: undefined },
    { succeeded: 1 },
    [running("a")],
    "",
  ],
  [
    "ends a drained work queue",
    { completions: undefined },
    { succeeded: 1 },
    [],
    "SuccessCriteriaMet:CompletionsReached, Complete:CompletionsReached",
  ],
  [
    "is not complete before its pods are counted",
    {},
    {},
    [exited(0, "a")],
    "SuccessCriteriaMet:CompletionsReached, release a",
  ],
  ["stops the pod that has come least far", {}, {}, [running("a", { ready: false }), running("b")], "stop a"],
  ["tracks an adopted pod", {}, {}, [running("a", { finalizers: [] })], "track a"],
  [
    "backs off",
    {},
    {},
    [exited(1, "a", { ago: 30 }), exited(1, "b", { ago: 5 })],
    "charge a, charge b, release a, release b, wake 15",
  ],
  [
    "forgives failures after a success",
    { completions: 2 },
    {},
    [exited(1, "a", { ago: 5 }), exited(0, "b", { ago: 2 })],
    "charge a, release a, release b, create",
  ],
  [
    "fails past its limit",
    { backoffLimit: 1 },
    { failed: 2 },
    [running("a")],
    "FailureTarget:BackoffLimitExceeded, charge a, release a, stop a",
  ],
  ["bears restarts below its limit", onFailure, {}, [running("a", { restartCount: 5 })], ""],
  [
    "fails at its limit of restarts",
    onFailure,
    {},
    [running("a", { restartCount: 6 })],
    "FailureTarget:BackoffLimitExceeded, charge a, release a, stop a",
  ],
  ["wakes for its deadline", { activeDeadlineSeconds: 130 }, {}, [running("a")], "wake 30"],
  [
    "has not failed until its pods have ended",
    { activeDeadlineSeconds: 1 },
    {},
    [leaving("a", { finalizers: [] })],
    "FailureTarget:DeadlineExceeded",
  ],
  [
    "has no deadline while suspended",
    { activeDeadlineSeconds: 1, suspend: true },
    {},
    [running("a")],
    "Suspended:JobSuspended, stop a",
  ],
  [
    "begins its deadline anew when resumed",
    { activeDeadlineSeconds: 30 },
    { conditions: [{ type: "Suspended", status: "True" }] },
    [],
    "Suspended:JobResumed, create, wake 30",
  ],
  ["replaces a pod that is shutting down", {}, {}, [leaving("a")], "charge a, release a, create"],
  ["can wait for it instead", { podReplacementPolicy: "Failed" }, {}, [leaving("a")], ""],
  [
    "ignores a failure by policy",
    { backoffLimit: 0, ...onExit("Ignore") },
    {},
    [exited(1, "a")],
    "release a, create",
  ],
  [
    "counts what no rule matches",
    onExit("FailJob", "NotIn"),
    {},
    [exited(1, "a")],
    "charge a, release a, create",
  ],
  ["starts the lowest open indexes", indexed, { completedIndexes: "1" }, [], "create 0, create 2"],
  [
    "stops doubled and foreign indexes",
    indexed,
    {},
    [running("a", { index: 0 }), running("b", { index: 0 }), running("c", { index: 4 })],
    "stop b, stop c",
  ],
  [
    "keeps a failed pod until its index is tried again",
    perIndex,
    {},
    [exited(1, "a", { index: 0 })],
    "create 0 1, create 1 0",
  ],
  [
    "backs off for that index alone",
    perIndex,
    {},
    [exited(1, "a", { index: 0, ago: 3 })],
    "create 1 0, wake 7",
  ],
  [
    "then lets that pod go",
    perIndex,
    { completedIndexes: "1" },
    [exited(1, "a", { index: 0 }), running("b", { index: 0, failures: 1 })],
    "charge a, release a",
  ],
  [
    "gives up an index",
    perIndex,
    {},
    [exited(1, "a", { index: 0, failures: 1 })],
    "charge a, release a, create 1 0",
  ],
  [
    "gives up too many indexes",
    { ...perIndex, maxFailedIndexes: 0, ...onExit("FailIndex") },
    {},
    [exited(1, "a", { index: 0 })],
    "FailureTarget:MaxFailedIndexesExceeded, charge a, release a",
  ],
  [
    "fails in the end for a lost index",
    perIndex,
    { completedIndexes: "1", failedIndexes: "0" },
    [],
    "FailureTarget:FailedIndexes, Failed:FailedIndexes",
  ],
  [
    "succeeds by policy",
    succeedsBy({ succeededIndexes: "0,2", succeededCount: 1 }),
    { completedIndexes: "2" },
    [running("a", { index: 0 })],
    "SuccessCriteriaMet:SuccessPolicy, release a, stop a",
  ],
  [
    "needs the policy's own indexes",
    succeedsBy({ succeededIndexes: "0,2" }),
    { completedIndexes: "1-3" },
    [],
    "create 0",
  ],
  [
    "takes two billion indexes in its stride",
    { ...indexed, completions: 2e9 },
    { completedIndexes: "0-1999999998" },
    [],
    "create 1999999999",
  ],
])("a Job %s", (_name, spec, status, pods, want) => {
  expect(summaryOf(planFor(aJob(spec, status), pods))).toBe(want);
});

test("another controller's Job is left to it", () => {
  const managers = [undefined, "kubernetes.io/job-controller", "example.com/queue"];
  expect(managers.map((managedBy) => isManagedHere(aJob({ managedBy })))).toEqual([true, true, false]);
});

test("the back-off outlasts its pods, and stops at ten minutes", () => {
  const pods = Array.from({ length: 20 }, (_, index) => exited(1, `p${index}`, { ago: index }));
  const streak = streakAfter(streakAfter(NO_STREAK, aJob(), pods), aJob(), []);
  expect(streakEndsAtMs(streak)).toBe(NOW_MS + 600_000);
});

test("a pod's name keeps its index, however long the Job's is", () => {
  const job = { ...aJob(indexed), metadata: metadataOf("w".repeat(60)) };
  const { metadata, spec } = indexedPodFor(job, 12, { counted: 0, ignored: 0 });
  expect(metadata.generateName).toBe(`${"w".repeat(54)}-12-`);
  expect(spec.containers[0].env).toMatchObject([{ name: "JOB_COMPLETION_INDEX" }]);
});

test("a set of indexes survives its text, and its gaps are the rest", () => {
  const all = Array.from({ length: 20 }, (_, index) => index);
  const property = fc.property(fc.array(fc.nat(24)), (indexes) => {
    const set = IndexSet.parse(IndexSet.parse("").with(indexes).toString(), all.length);
    expect([...set.gaps(all.length)]).toEqual(all.filter((index) => !indexes.includes(index)));
    expect(set.size).toBe(new Set(indexes.filter((index) => index < all.length)).size);
  });
  fc.assert(property, { seed: 1 });
});

test("every pod is counted once, wherever passes are cut short and whenever pods are deleted", () => {
  const turn = fc.record({ writes: fc.nat(6), exitCode: fc.nat(1), isSwept: fc.boolean() });
  const ending = new Array(20).fill({ writes: Infinity, exitCode: 0 });
  const property = fc.property(
    fc.boolean(),
    fc.array(turn, { maxLength: 30, size: "max" }),
    (isIndexed, turns) => {
      const job = aJob({ ...(isIndexed && indexed), completions: 5, parallelism: 3, backoffLimit: 99 });
      let pods = [];
      let made = 0;
      const exits = [0, 0];
      for (const { writes, exitCode, isSwept } of [...turns, ...ending]) {
        const { status, release, create } = planFor(job, pods);
        const steps = [
          () => (job.status = status),
          ...release.map((pod) => () => (pod.metadata.finalizers = [])),
          ...create.map(
            ({ metadata }) =>
              () =>
                pods.push(running(`p${made++}`, { index: metadata.annotations?.[INDEX] })),
          ),
        ];
        for (const step of steps.slice(0, writes)) step();
        const next = pods.find((pod) => pod.status.phase === "Running");
        if (next) {
          next.status = exited(exitCode, "").status;
          exits[exitCode]++;
        }
        if (isSwept) pods = pods.filter(({ metadata }) => metadata.finalizers.length > 0);
      }
      expect([job.status.succeeded, job.status.failed ?? 0]).toEqual(exits);
      expect([exits[0], job.status.conditions.at(-1).type]).toEqual([5, "Complete"]);
    },
  );
  fc.assert(property, { seed: 1 });
});
