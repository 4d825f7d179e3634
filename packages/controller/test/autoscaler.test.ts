import { plan, planBySize } from "../src/autoscaler/plan";
import { aPod, NOW_MS, secondsAgo } from "./support/objects";

const utilization = { type: "Utilization", averageUtilization: 50 };
const cpu = { type: "Resource", resource: { name: "cpu", target: utilization } };
const memory = (averageValue) => ({
  type: "Resource",
  resource: { name: "memory", target: { averageValue } },
});
const ofContainer = (container) => ({
  type: "ContainerResource",
  containerResource: { name: "cpu", container, target: utilization },
});
const external = { type: "External", external: {} };

/** Each pod requests 200m, so 100 is on target. Its main container uses it all. */
function workloadOf(uses) {
  const containers = ["main", "side"].map((name) => ({ name, resources: { requests: { cpu: "100m" } } }));
  const metrics = new Map();
  const pods = uses.map((use, index) => {
    const { millis, startedAgo = 3600, ...more } = typeof use === "number" ? { millis: use } : use;
    const pod = aPod(`p${index}`, { spec: { containers }, ...more });
    const figures = [
      { name: "main", usage: { cpu: `${millis}m`, memory: "100Mi" } },
      { name: "side", usage: { cpu: "0", memory: "0" } },
    ];
    if (millis !== undefined)
      metrics.set(`p${index}`, { timestamp: secondsAgo(0), window: "15s", containers: figures });
    return { ...pod, status: { ...pod.status, startTime: secondsAgo(startedAgo) } };
  });
  return { replicas: uses.length, pods, metrics };
}

/** The history's entries are given as `{ secondsAgo: replicas }`. */
function planFor(uses, spec, { recommendations = {}, changes = {} } = {}) {
  const entries = (byAge) =>
    Object.entries(byAge).map(([ago, replicas]) => ({ atMs: NOW_MS - ago * 1000, replicas }));
  const history = { recommendations: entries(recommendations), changes: entries(changes) };
  return plan(
    { minReplicas: 1, maxReplicas: 100, metrics: [cpu], ...spec },
    workloadOf(uses),
    history,
    NOW_MS,
  );
}

test.each([
  ["grows with the load", [150, 150], [cpu], 3],
  ["shrinks with it", [50, 50, 50, 50], [cpu], 2],
  ["bears a tenth more", [110, 110], [cpu], 2],
  ["takes a pod without figures for idle when growing", [150, {}], [cpu], 2],
  ["and for busy when shrinking", [0, 0, 0, {}], [cpu], 2],
  ["takes a pending pod for idle", [300, { phase: "Pending" }], [cpu], 3],
  [
    "leaves out failed and deleted pods",
    [200, { phase: "Failed" }, { millis: 900, deletionTimestamp: secondsAgo(1) }],
    [cpu],
    2,
  ],
  ["discounts the CPU of starting up", [100, { millis: 900, startedAgo: 20, readyFor: 5 }], [cpu], 2],
  ["counts a pod that load made unready", [100, { millis: 300, ready: false, readyFor: 5 }], [cpu], 4],
  ["measures one container", [100, 100], [ofContainer("main")], 4],
  ["follows the hungriest metric", [50, 50], [cpu, memory("50Mi")], 4],
  ["grows despite an unreadable metric", [150, 150], [external, cpu], 3],
])("an autoscaler %s", (_name, uses, metrics, replicas) => {
  expect(planFor(uses, { metrics }).replicas).toBe(replicas);
});

test.each([
  [[0, 0], [cpu, external], "FailedGetExternalMetric"],
  [[{}, {}], [cpu], "FailedGetResourceMetric"],
  [[0, { millis: 0, spec: { containers: [{ name: "main" }] } }], [cpu], "FailedGetResourceMetric"],
  [[0, 0], [ofContainer("other")], "FailedGetContainerResourceMetric"],
])("it doesn't shrink on what it can't read: %#", (uses, metrics, reason) => {
  expect(planFor(uses, { metrics })).toMatchObject({ replicas: 2, findings: [{ status: "False", reason }] });
});

const policies = [
  { type: "Pods", value: 2, periodSeconds: 60 },
  { type: "Percent", value: 50, periodSeconds: 60 },
];
const paced = (rules) => ({
  behavior: { scaleUp: { policies, ...rules }, scaleDown: { policies, ...rules } },
});

test.each([
  [900, {}, {}, 20, "ScaleUpLimit"],
  [900, { maxReplicas: 12 }, {}, 12, "TooManyReplicas"],
  [0, { minReplicas: 3 }, {}, 3, "TooFewReplicas"],
  [0, {}, { recommendations: { 301: 10, 299: 7 } }, 7, "ScaleDownStabilized"],
  [900, paced(), {}, 15, "ScaleUpLimit"],
  [900, paced({ selectPolicy: "Min" }), {}, 12, "ScaleUpLimit"],
  [900, paced(), { changes: { 61: 4, 59: 2 } }, 12, "ScaleUpLimit"],
  [900, paced({ stabilizationWindowSeconds: 60 }), { recommendations: { 30: 11 } }, 11, "ScaleUpStabilized"],
  [0, paced(), {}, 5, "ScaleDownLimit"],
  [0, paced({ selectPolicy: "Min" }), { changes: { 10: -1 } }, 9, "ScaleDownLimit"],
  [0, paced({ selectPolicy: "Disabled" }), {}, 10, "ScaleDownLimit"],
])("ten pods that use %im each are paced: %#", (millis, spec, history, replicas, reason) => {
  const decided = planFor(new Array(10).fill(millis), spec, history);
  expect(decided.replicas).toBe(replicas);
  expect(decided.findings.map((each) => each.reason)).toContain(reason);
});

test("it reports the figures", () => {
  expect(planFor([100, 200], { metrics: [cpu, memory("1Gi")] }).currentMetrics).toEqual([
    {
      type: "Resource",
      resource: { name: "cpu", current: { averageValue: "150m", averageUtilization: 75 } },
    },
    { type: "Resource", resource: { name: "memory", current: { averageValue: "104857600" } } },
  ]);
});

test("a size out of bounds needs no metric, and zero stays", () => {
  const sizes = [0, 1, 3, 9].map((size) => planBySize({ minReplicas: 2, maxReplicas: 5 }, size)?.replicas);
  expect(sizes).toEqual([0, 2, undefined, 5]);
});
