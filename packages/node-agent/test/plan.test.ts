import fc from "fast-check";
import { commandOf } from "../src/pods/container-spec";
import { expandVariables } from "../src/pods/environment";
import { restartDelayMs } from "../src/pods/lifecycle";
import { plan } from "../src/pods/plan";
import { podStatus } from "../src/pods/status";

const NOW = 1_000_000;
const container = (name, more = {}) => ({ name, image: "i", ...more });
const [init, a, b] = [container("init"), container("a"), container("b")];
const [side1, side2] = ["side1", "side2"].map((name) => container(name, { restartPolicy: "Always" }));

const aRun = (more = {}) => ({
  id: "x",
  attempt: 0,
  crashes: 0,
  image: "i",
  imageId: "",
  startedAtMs: NOW,
  ...more,
});
const running = (more = {}) => ({ run: aRun({ hasStarted: true, isReady: true, ...more }) });
const exited = (code, more = {}) => ({
  run: aRun({ exit: { code, reason: "Error", finishedAtMs: NOW }, ...more }),
});
const stopping = (more) =>
  running({ stopping: { sinceMs: NOW, isReplaced: false, isHookDone: false, ...more } });

function world({ spec = {}, metadata = {}, state = {}, has = {} }) {
  const pod = { metadata, spec: { restartPolicy: "Always", containers: [a], ...spec }, status: {} };
  return [pod, { startedAtMs: NOW, sandbox: "running", containers: new Map(Object.entries(has)), ...state }];
}

const summary = ({ op, container, atMs, untilMs }) =>
  [op, container?.name, atMs && `at ${(atMs - NOW) / 1000}`, untilMs && `until ${(untilMs - NOW) / 1000}`]
    .filter(Boolean)
    .join(" ");

const deleted = {
  metadata: { deletionTimestamp: "now", deletionGracePeriodSeconds: 10 },
  state: { endingSinceMs: NOW },
};
const setback = (reason) => ({
  setback: { reason, message: "", failures: 1, sinceMs: NOW, retryAtMs: NOW + 9000 },
});

test.each([
  { name: "boots first", state: { sandbox: "absent" }, want: ["boot"] },
  { name: "starts containers in order", spec: { containers: [a, b] }, want: ["start a"] },
  {
    name: "waits for the postStart hook before",
    spec: { containers: [a, b] },
    has: { a: { ...running(), isStarting: true } },
    want: [],
  },
  {
    name: "passes over a container that can't start",
    spec: { containers: [a, b] },
    has: { a: setback("X") },
    want: ["start a at 9", "start b"],
  },
  {
    name: "waits for an init container",
    spec: { initContainers: [init] },
    has: { init: running() },
    want: [],
  },
  {
    name: "retries a failed init container",
    spec: { initContainers: [init] },
    has: { init: exited(1) },
    want: ["start init"],
  },
  {
    name: "ends when an init container fails for good",
    spec: { initContainers: [init], restartPolicy: "Never" },
    has: { init: exited(1) },
    want: ["end"],
  },
  {
    name: "runs init containers again in a new sandbox",
    spec: { initContainers: [init] },
    has: { init: exited(0, { isStale: true }), a: exited(137, { isStale: true }) },
    want: ["start init"],
  },
  {
    name: "waits for a sidecar's startup probe",
    spec: { initContainers: [side1] },
    has: { side1: running({ hasStarted: false }) },
    want: [],
  },
  {
    name: "restarts a sidecar whatever the policy",
    spec: { initContainers: [side1], restartPolicy: "Never" },
    has: { side1: exited(0), a: running() },
    want: ["start side1"],
  },
  { name: "restarts at once the first time", has: { a: exited(1) }, want: ["start a"] },
  { name: "backs off the third time", has: { a: exited(1, { crashes: 2 }) }, want: ["backOff a until 20"] },
  {
    name: "forgives after ten good minutes",
    has: { a: exited(1, { crashes: 9, startedAtMs: NOW - 600_000 }) },
    want: ["start a"],
  },
  {
    name: "leaves a success alone on OnFailure",
    spec: { restartPolicy: "OnFailure", containers: [a, b] },
    has: { a: exited(0), b: running() },
    want: [],
  },
  {
    name: "shows a failed pull, then its back-off",
    has: { a: setback("ErrImagePull") },
    want: ["backOff a at 3 until 9", "start a at 9"],
  },
  {
    name: "stops an unhealthy container",
    has: { a: running({ unhealthy: { message: "" } }) },
    want: ["stop a"],
  },
  {
    name: "fails at the deadline",
    spec: { activeDeadlineSeconds: 5 },
    has: { a: running() },
    want: ["fail at 5"],
  },
  {
    name: "stops sidecars last",
    ...deleted,
    spec: { initContainers: [side1] },
    has: { side1: running(), a: running() },
    want: ["stop side1 at 10", "stop a"],
  },
  {
    name: "stops sidecars in reverse",
    ...deleted,
    spec: { initContainers: [side1, side2] },
    has: { side1: running(), side2: running() },
    want: ["stop side1 at 10", "stop side2"],
  },
  { name: "cuts a preStop hook short", ...deleted, has: { a: stopping({}) }, want: ["signal a at 10"] },
  {
    name: "kills when the grace period ends",
    ...deleted,
    has: { a: stopping({ signalledAtMs: NOW }) },
    want: ["kill a at 10"],
  },
  {
    name: "leaves two seconds after a late signal",
    ...deleted,
    has: { a: stopping({ signalledAtMs: NOW + 10_000 }) },
    want: ["kill a at 12"],
  },
  { name: "removes a deleted pod once all have exited", ...deleted, has: { a: exited(0) }, want: ["remove"] },
  {
    name: "halts a finished pod, and keeps its logs",
    spec: { restartPolicy: "Never" },
    state: deleted.state,
    has: { a: exited(0) },
    want: ["halt"],
  },
])("plan $name", ({ want, ...given }) => {
  expect(plan(...world(given)).map(summary)).toEqual(want);
});

test("the restart delay doubles up to five minutes", () => {
  expect([1, 2, 3, 6, 7, 5000].map(restartDelayMs)).toEqual([0, 10_000, 20_000, 160_000, 300_000, 300_000]);
});

describe("in any state", () => {
  const states = fc.constantFrom(
    {},
    { isStarting: true },
    setback("X"),
    running(),
    stopping({}),
    exited(0),
    exited(1),
    exited(1, { crashes: 3 }),
  );
  const worlds = fc
    .record({
      spec: fc.record({
        restartPolicy: fc.constantFrom("Always", "OnFailure", "Never"),
        initContainers: fc.shuffledSubarray([init, side1]),
        containers: fc.constant([a, b]),
      }),
      metadata: fc.constantFrom({}, deleted.metadata),
      state: fc.record({
        sandbox: fc.constantFrom("absent", "left", "changing", "running", "halted"),
        endingSinceMs: fc.constantFrom(undefined, NOW),
      }),
      has: fc.record({ init: states, side1: states, a: states, b: states }),
    })
    .map(world);
  const always = (check) =>
    fc.assert(
      fc.property(worlds, ([pod, state]) => check(pod, state)),
      { seed: 1, numRuns: 1000 },
    );
  const isActive = ({ run, isStarting }) => Boolean(isStarting || (run && !run.exit));

  test("nothing is started twice, outside a running sandbox, or in a deleted pod", () =>
    always((pod, state) => {
      for (const { container } of plan(pod, state).filter(({ op }) => op === "start")) {
        expect([isActive(state.containers.get(container.name)), state.sandbox, pod.metadata]).toEqual([
          false,
          "running",
          {},
        ]);
      }
    }));

  test("a pod is neither finished nor cleaned up while something in it runs", () =>
    always((pod, state) => {
      if (![...state.containers.values()].some(isActive)) return;
      expect(["Pending", "Running"]).toContain(podStatus(pod, state, "::1", NOW).phase);
      expect(plan(pod, state).filter(({ op }) => op === "halt" || op === "remove")).toEqual([]);
    }));

  test("a status that was written calls for no further write", () =>
    always((pod, state) => {
      const status = podStatus(pod, state, "::1", NOW);
      expect(podStatus({ ...pod, status }, state, "::1", NOW + 5000)).toEqual(status);
    }));
});

test.each([
  ["$(A)-$(A)", "1-1"],
  ["$(B) $A $", "$(B) $A $"],
  ["$$(A) $$$(A)", "$(A) $1"],
  ["$(A", "$(A"],
  ["$(LOOP)", "$(A)"],
])("%s expands to %s", (text, want) => {
  expect(
    expandVariables(
      text,
      new Map([
        ["A", "1"],
        ["LOOP", "$(A)"],
      ]),
    ),
  ).toBe(want);
});

test.each([
  [{}, "entry $(A)"],
  [{ args: ["$(A)"] }, "entry 1"],
  [{ command: ["own"] }, "own"],
  [{ command: ["own"], args: ["x"] }, "own x"],
])("a container with %j runs %s", (own, want) => {
  expect(commandOf(own, { entrypoint: ["entry"], cmd: ["$(A)"] }, new Map([["A", "1"]])).join(" ")).toBe(
    want,
  );
});
