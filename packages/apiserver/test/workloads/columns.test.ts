import { formatAge, selectorCell } from "../../src/kinds/columns";
import { podKind } from "../../src/kinds/pod/pod";
import { aPod, cellsOf, create } from "./fixture";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

test.each([
  [-5, "<invalid>"],
  [-1, "0s"],
  [119, "119s"],
  [120, "2m"],
  [599, "9m59s"],
  [179 * MINUTE, "179m"],
  [3 * HOUR + MINUTE, "3h1m"],
  [47 * HOUR, "47h"],
  [7 * DAY + HOUR, "7d1h"],
  [729 * DAY, "729d"],
  [731 * DAY, "2y1d"],
  [3000 * DAY, "8y"],
])("%i seconds are an age of %s", (seconds, age) => {
  expect(formatAge(seconds * 1000)).toBe(age);
});

test("a selector is printed in the order of its keys", () => {
  const matchExpressions = [
    { key: "c", operator: "DoesNotExist" },
    { key: "a", operator: "In", values: ["1"] },
  ];
  expect(selectorCell({ matchLabels: { b: "2" }, matchExpressions })).toBe("a in (1),b=2,!c");
  expect(selectorCell({})).toBe("<none>");
});

describe("a pod", () => {
  const NOW = Date.parse("2030-01-01T00:01:00Z");
  const running = (name) => ({ name, ready: true, started: true, restartCount: 0, state: { running: {} } });
  const stopped = (name, state) => ({ name, ready: false, restartCount: 0, state });
  const done = (name) => stopped(name, { terminated: { exitCode: 0, reason: "Completed" } });
  const crashing = (name) => ({
    ...stopped(name, { waiting: { reason: "CrashLoopBackOff" } }),
    restartCount: 3,
    lastState: { terminated: { exitCode: 1, finishedAt: "2030-01-01T00:00:00Z" } },
  });
  const initialized = [done("setup"), running("proxy")];

  test.each([
    ["is new", [], [], "0/2 Pending 0"],
    ["is setting up", [running("setup")], [], "0/2 Init:0/2 0"],
    ["waits for its sidecar", [done("setup"), stopped("proxy", {})], [], "0/2 Init:1/2 0"],
    ["fails to set up", [crashing("setup")], [], "0/2 Init:CrashLoopBackOff 3 (60s ago)"],
    ["runs", initialized, [running("main")], "2/2 Running 0"],
    ["crashes", initialized, [crashing("main")], "1/2 CrashLoopBackOff 3 (60s ago)"],
    [
      "was killed",
      initialized,
      [stopped("main", { terminated: { exitCode: 137, signal: 9 } })],
      "1/2 Signal:9 0",
    ],
    ["is done", initialized, [done("main")], "1/2 Completed 0"],
  ])("that %s", async (_, initContainerStatuses, containerStatuses, row) => {
    const initContainers = [
      { name: "setup", image: "i" },
      { name: "proxy", image: "i", restartPolicy: "Always" },
    ];
    const pod = await create(podKind, aPod({ initContainers }));
    Object.assign(pod.status, { initContainerStatuses, containerStatuses });
    if (containerStatuses.length > 0) pod.status.phase = "Running";
    const { Ready, Status, Restarts } = cellsOf(podKind, pod, NOW);
    expect(`${Ready} ${Status} ${Restarts}`).toBe(row);
  });

  test("is Terminating until it has finished", async () => {
    const pod = await create(podKind, aPod());
    pod.metadata.deletionTimestamp = "2030-01-01T00:00:00Z";
    expect(cellsOf(podKind, pod).Status).toBe("Terminating");
    expect(cellsOf(podKind, { ...pod, status: { phase: "Failed" } }).Status).toBe("Failed");
  });
});
