import { PodDisruptionBudgets } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { aScheduler } from "./harness";

const on = (nodeName, name, cpu, priority, fields) => ({
  nodeName,
  name,
  requests: { cpu },
  priority,
  ...fields,
});
const urgent = (cpu, fields) => ({ name: "urgent", requests: { cpu }, priority: 100, ...fields });
const guarded = { labels: { app: "guarded" } };
const leaving = { deletionTimestamp: "2030-01-01T00:00:00Z" };
const port = { ports: [{ containerPort: 80, hostPort: 80 }] };
const term = { topologyKey: "host", labelSelector: { matchLabels: { app: "web" } } };
const shunsWeb = {
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
};

/** Nodes of 4 CPUs that offer the default brand, and a budget that lets no guarded pod go. */
function aCluster(residents, parts) {
  const cluster = aScheduler({}, parts);
  for (const name of new Set(residents.map(({ nodeName }) => nodeName))) {
    cluster.node({ name, brands: "reddwarf", labels: { host: name } });
  }
  for (const resident of residents) cluster.pod(resident);
  cluster.other(PodDisruptionBudgets, {
    metadata: { namespace: "default", name: "budget" },
    spec: { selector: { matchLabels: guarded.labels } },
    status: { disruptionsAllowed: 0 },
  });
  return cluster;
}

// prettier-ignore
test.each([
  ["the lowest pod that is enough", [on("a", "low", 2, 1), on("a", "mid", 2, 2)], urgent(2), "a: low"],
  ["none that can stay", [on("a", "small", 1, 1), on("a", "large", 3, 2)], urgent(3), "a: large"],
  ["on the node whose top victim is lowest", [on("a", "mid", 4, 2), on("b", "x", 2, 1), on("b", "y", 2, 1)], urgent(4), "b: x y"],
  ["on the node with the fewest victims", [on("a", "x", 2, -5), on("a", "y", 2, -5), on("b", "z", 4, -5)], urgent(4), "b: z"],
  ["a higher pod, to keep a budget", [on("a", "low", 2, 1, guarded), on("a", "mid", 2, 2)], urgent(2), "a: mid"],
  ["on another node, to keep a budget", [on("a", "low", 4, 1, guarded), on("b", "mid", 4, 2)], urgent(4), "b: mid"],
  ["against a budget when it must", [on("a", "low", 4, 1, guarded)], urgent(4), "a: low"],
  ["the holder of a port", [on("a", "low", 1, 1), on("a", "holder", 1, 2, port)], urgent(1, port), "a: holder"],
  ["a pod that it must not be near", [on("a", "low", 1, 1), on("a", "web", 1, 2, { labels: { app: "web" } })], urgent(1, shunsWeb), "a: web"],
  ["a pod that must not be near it", [on("a", "shy", 1, 1, shunsWeb)], urgent(1, { labels: { app: "web" } }), "a: shy"],
  ["nobody where a lesser pod is leaving", [on("a", "low", 4, 1), on("b", "old", 4, 2, leaving)], urgent(4), "b: "],
  ["nobody of its own priority", [on("a", "peer", 4, 100)], urgent(1), "nowhere: "],
  ["nobody if that is not enough", [on("a", "peer", 2, 100), on("a", "low", 2, 1)], urgent(3), "nowhere: "],
  ["nobody for a brand", [on("a", "low", 4, 1)], urgent(1, { brand: "lx" }), "nowhere: "],
  ["nobody under the policy Never", [on("a", "low", 4, 1)], urgent(1, { preemptionPolicy: "Never" }), "nowhere: "],
])("a pod evicts %s", async (_name, residents, preemptor, want) => {
  const { pod, sent, evicted, nominated } = aCluster(residents);
  pod(preemptor);
  expect(await sent()).toEqual([]);
  expect(`${nominated.get("urgent") ?? "nowhere"}: ${evicted.sort().join(" ")}`).toBe(want);
});

describe("while its victims leave, a nominee", () => {
  const victims = [on("a", "x", 2, 1), on("a", "y", 2, 1)];
  async function halfway() {
    const cluster = aCluster(victims);
    cluster.pod(urgent(4));
    await cluster.sent();
    cluster.pod(victims[0], "DELETED");
    return cluster;
  }

  test("keeps its room from its equals, evicts nobody twice, and is bound at the end", async () => {
    const { pod, sent, evicted } = await halfway();
    pod({ name: "peer", requests: { cpu: 1 }, priority: 100 });
    expect(await sent()).toEqual([]);
    pod(victims[1], "DELETED");
    expect(await sent()).toEqual(["urgent>a"]);
    expect(evicted).toEqual(["x", "y"]);
  });

  test("yields to a higher pod, and frees the rest of its room", async () => {
    const { pod, sent, nominated } = await halfway();
    pod({ name: "lesser", requests: { cpu: 1 } });
    pod({ name: "higher", requests: { cpu: 2 }, priority: 200 });
    expect(await sent()).toEqual(["higher>a"]);
    pod(victims[1], "DELETED");
    expect(await sent()).toEqual(["higher>a", "lesser>a"]);
    expect(nominated.get("urgent")).toBeUndefined();
  });

  test.each([
    ["is deleted", ({ pod }) => pod(urgent(4), "DELETED"), ["lesser>a"]],
    ["finds another node", ({ node }) => node({ name: "b" }), ["urgent>b", "lesser>a"]],
  ])("frees its room when it %s", async (_name, change, want) => {
    const cluster = await halfway();
    cluster.pod({ name: "lesser", requests: { cpu: 1 } });
    expect(await cluster.sent()).toEqual([]);
    change(cluster);
    expect(await cluster.sent()).toEqual(want);
  });

  test("keeps its room through a restart", async () => {
    const { pod, sent, evicted } = aCluster([{ ...victims[1], ...leaving }]);
    pod({ name: "peer", requests: { cpu: 1 }, priority: 100 });
    pod(urgent(4, { status: { nominatedNodeName: "a" } }));
    expect([await sent(), evicted]).toEqual([[], []]);
  });
});

test("pods of one template each get victims of their own", async () => {
  const { pod, sent, evicted } = aCluster([on("a", "x", 2, 1), on("a", "y", 2, 2)]);
  for (const name of ["first", "second", "third"]) pod(urgent(2, { name }));
  await sent();
  expect(evicted).toEqual(["x", "y"]);
});

test("a pod preempts as soon as that is enough", async () => {
  const { pod, sent, evicted } = aCluster([on("a", "peer", 2, 100), on("a", "low", 2, 1)]);
  pod(urgent(3));
  await sent();
  pod(on("a", "peer", 2, 100), "DELETED");
  await sent();
  expect(evicted).toEqual(["low"]);
});

test("a pod preempts once the pod that it must be near is there", async () => {
  const { pod, sent, evicted } = aCluster([on("a", "low", 4, 1)]);
  pod(urgent(1, { affinity: { podAffinity: shunsWeb.affinity.podAntiAffinity } }));
  expect([await sent(), evicted]).toEqual([[], []]);
  pod(on("a", "web", 0, 100, { labels: { app: "web" } }));
  expect([await sent(), evicted]).toEqual([[], ["low"]]);
});

test("an eviction that fails is reported and tried again", async () => {
  const evict = jest.fn().mockRejectedValueOnce(new Error("denied")).mockResolvedValue(undefined);
  const { pod, sent, messages } = aCluster([on("a", "low", 4, 1)], { evictor: { evict } });
  pod(urgent(1));
  await sent();
  expect(messages.get("urgent")).toMatch(/preempting default\/low failed: .*denied/);
  await until(() => evict.mock.calls.length === 2);
});
