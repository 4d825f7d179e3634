import { nextTimeoutMs, statusOf } from "../src/disruption-budget/status";
import { lastWrittenMs } from "../src/event-expiry/controller";
import { aggregatedRules } from "../src/role-aggregation/plan";
import { aPod, metadataOf, NOW_MS, secondsAgo } from "./support/objects";

describe("a disruption budget's status", () => {
  const pods = [
    aPod("a"),
    aPod("b"),
    aPod("c"),
    aPod("sick", { ready: false }),
    aPod("going", { deletionTimestamp: secondsAgo(1) }),
  ];
  const status = (spec, scale, disruptedPods) =>
    statusOf({ metadata: metadataOf("budget"), spec, status: { disruptedPods } }, pods, scale, NOW_MS);

  test.each([
    [{ minAvailable: 2 }, 0, [5, 2, 1]],
    [{ minAvailable: 4 }, 0, [5, 4, 0]],
    [{ minAvailable: "50%" }, 3, [3, 2, 1]],
    [{ maxUnavailable: 1 }, 4, [4, 3, 0]],
    [{ maxUnavailable: "30%" }, 4, [4, 2, 1]],
    [{ maxUnavailable: 9 }, 4, [4, 0, 3]],
    [{ maxUnavailable: 1 }, 0, [0, 0, 0]],
  ])(
    "%j at a scale of %i expects, desires and allows %j",
    (spec, scale, [expectedPods, desiredHealthy, disruptionsAllowed]) => {
      const conditions = [{ type: "DisruptionAllowed", status: disruptionsAllowed ? "True" : "False" }];
      expect(status(spec, scale)).toMatchObject({
        currentHealthy: 3,
        expectedPods,
        desiredHealthy,
        disruptionsAllowed,
        conditions,
      });
    },
  );

  test("an evicted pod is unhealthy until it goes, or the eviction has timed out", () => {
    const next = status({ minAvailable: 1 }, 0, {
      a: secondsAgo(20),
      b: secondsAgo(120),
      going: secondsAgo(1),
      gone: secondsAgo(1),
    });
    expect([next.currentHealthy, next.disruptedPods]).toEqual([2, { a: secondsAgo(20) }]);
    expect(nextTimeoutMs(next)).toBe(NOW_MS + 100_000);
  });
});

describe("aggregated rules", () => {
  const aRole = (name, verbs, { into, selects } = {}) => ({
    metadata: { name, labels: { into } },
    rules: verbs.map((verb) => ({ verbs: [verb] })),
    aggregationRule: selects && { clusterRoleSelectors: [{ matchLabels: { into: selects } }] },
  });
  const top = aRole("top", ["stale"], { selects: "top", into: "middle" });

  test.each([
    [
      "come in the order of names, each once",
      [aRole("b", ["get", "put"], { into: "top" }), aRole("a", ["put"], { into: "top" })],
      ["put", "get"],
    ],
    ["leave out other roles", [aRole("a", ["get"])], []],
    [
      "pass through roles that aggregate, even in a cycle",
      [
        aRole("middle", ["stale"], { into: "top", selects: "middle" }),
        aRole("a", ["get"], { into: "middle" }),
      ],
      ["get"],
    ],
  ])("%s", (_name, others, want) => {
    expect(aggregatedRules(top, [top, ...others]).flatMap(({ verbs }) => verbs)).toEqual(want);
  });
});

test.each([
  [{}, 3600],
  [{ lastTimestamp: null }, 3600],
  [{ lastTimestamp: secondsAgo(60) }, 60],
  [{ series: { lastObservedTime: secondsAgo(30) } }, 30],
  [{ lastTimestamp: secondsAgo(9999) }, 3600],
  [{ lastTimestamp: secondsAgo(-9999) }, 0],
])("an hour-old Event with %j was last written %i s ago", (fields, seconds) => {
  expect(lastWrittenMs({ metadata: metadataOf("e"), ...fields }, NOW_MS)).toBe(NOW_MS - seconds * 1000);
});
