import {
  BRAND_ANNOTATION,
  BRANDS_LABEL,
  TAINT_NOT_READY,
  TAINT_UNREACHABLE,
  TAINT_UNSCHEDULABLE,
} from "@reddwarf/core";
import fc from "fast-check";
import { REVISION_LABEL, revisionOf } from "../src/controller-revision/plan";
import { changesFit, fitFor, nodeOf, podFor } from "../src/daemon-set/placement";
import { plan } from "../src/daemon-set/plan";
import { postsOf } from "../src/daemon-set/posts";
import { statusOf } from "../src/daemon-set/status";
import { isPodActive, isPodAvailable } from "../src/shared/pods";
import { Replacements } from "../src/shared/replacements";
import { aPod, metadataOf, NOW_MS, secondsAgo, templateOf } from "./support/objects";

const aNode = (name, labels = {}, ...taints) => ({
  metadata: metadataOf(name, { labels }),
  spec: { taints },
  status: {},
});
const aSet = (spec = {}) => ({
  metadata: metadataOf("web"),
  spec: { template: templateOf("v1"), ...spec },
  status: {},
});
const withPodSpec = (spec, annotations) => aSet({ template: { metadata: { annotations }, spec } });
const rolling = (rollingUpdate) => ({ updateStrategy: { rollingUpdate } });
const daemon = (node, hash, more = {}) =>
  aPod(`${node}-${hash}`, { node, labels: { [REVISION_LABEL]: hash }, ...more });
const GOING = { deletionTimestamp: secondsAgo(1) };
const FAILED = { phase: "Failed", ready: false };
const UNREADY = { ready: false };

function observe(pods, { nodes = ["a", "b", "c"], fits = {}, heldUntilMs = () => 0 } = {}) {
  const posts = postsOf(
    nodes.map((name) => aNode(name)),
    ({ metadata }) => fits[metadata.name] ?? "wanted",
    pods,
  );
  return { posts, hash: "new", heldUntilMs, nowMs: NOW_MS };
}

describe("a node's fit", () => {
  const taint = (key, effect) => ({ key, effect });
  const inZone = {
    nodeSelectorTerms: [{ matchExpressions: [{ key: "zone", operator: "In", values: ["x"] }] }],
  };
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: inZone } };
  const lx = aNode("a", { [BRANDS_LABEL]: "lx" });
  test.each([
    ["it lists no brands", aSet(), aNode("a"), "wanted"],
    ["it lacks the default brand", aSet(), lx, "unwanted"],
    ["it has the brand that is asked for", withPodSpec({}, { [BRAND_ANNOTATION]: "lx" }), lx, "wanted"],
    ["the selector misses", withPodSpec({ nodeSelector: { zone: "x" } }), aNode("a"), "unwanted"],
    ["the affinity misses", withPodSpec({ affinity }), aNode("a", { zone: "y" }), "unwanted"],
    ["the affinity matches", withPodSpec({ affinity }), aNode("a", { zone: "x" }), "wanted"],
    ["the template names another", withPodSpec({ nodeName: "b" }), aNode("a"), "unwanted"],
    ["NoSchedule", aSet(), aNode("a", {}, taint("k", "NoSchedule")), "tolerated"],
    ["NoExecute", aSet(), aNode("a", {}, taint("k", "NoExecute")), "unwanted"],
    ["PreferNoSchedule", aSet(), aNode("a", {}, taint("k", "PreferNoSchedule")), "wanted"],
    [
      "a tolerated taint",
      withPodSpec({ tolerations: [{ key: "k" }] }),
      aNode("a", {}, taint("k", "NoExecute")),
      "wanted",
    ],
    ["it is cordoned", aSet(), aNode("a", {}, taint(TAINT_UNSCHEDULABLE, "NoSchedule")), "wanted"],
    [
      "it is lost",
      aSet(),
      aNode("a", {}, taint(TAINT_UNREACHABLE, "NoSchedule"), taint(TAINT_UNREACHABLE, "NoExecute")),
      "tolerated",
    ],
  ])("when %s", (_name, set, node, fit) => {
    expect(fitFor(set, "reddwarf")(node)).toBe(fit);
  });

  test("follows the brand and the selector of a RuntimeClass", () => {
    expect(fitFor(aSet(), "reddwarf", { handler: "lx" })(lx)).toBe("wanted");
    expect(fitFor(aSet(), "lx", { handler: "lx", scheduling: { nodeSelector: { zone: "x" } } })(lx)).toBe(
      "unwanted",
    );
  });

  test("is looked at again for labels and taints, and not for a heartbeat", () => {
    const beating = {
      ...aNode("a"),
      status: { conditions: [{ type: "Ready", lastHeartbeatTime: secondsAgo(0) }] },
    };
    const changed = [beating, lx, aNode("a", {}, taint("k", "NoSchedule"))];
    expect(changed.map((node) => changesFit(aNode("a"), node))).toEqual([false, true, true]);
  });

  test("a pod is pinned by affinity, and stays on an unready node whatever its template says", () => {
    const forGood = { key: TAINT_NOT_READY, operator: "Exists", effect: "NoExecute" };
    const pod = podFor(
      withPodSpec({ affinity, tolerations: [{ ...forGood, tolerationSeconds: 5 }] }),
      "new",
      "b",
    );
    expect([pod.spec.nodeName, nodeOf(pod)]).toEqual([undefined, "b"]);
    expect(pod.spec.tolerations.filter(({ key }) => key === TAINT_NOT_READY)).toEqual([forGood]);
  });
});

describe("the plan", () => {
  const all = (hash) => ["a", "b", "c"].map((node) => daemon(node, hash));
  const butA = (hash, ...onA) => [...onA, ...all(hash).slice(1)];
  const surge = rolling({ maxSurge: 1, maxUnavailable: 0 });
  const held = { heldUntilMs: () => NOW_MS + 1 };
  const unbound = (node) =>
    daemon(node, "new", { spec: { ...podFor(aSet(), "new", node).spec, nodeName: undefined } });
  test.each([
    ["fills the wanted nodes", {}, [], { fits: { b: "tolerated", c: "unwanted" } }, ["+a"]],
    ["leaves only unwanted nodes", {}, all("new"), { fits: { b: "tolerated", c: "unwanted" } }, ["-c-new"]],
    ["counts a pod that is not bound yet", {}, butA("new", unbound("a")), {}, []],
    ["drops one that waits for a deleted node", {}, [...all("new"), unbound("z")], {}, ["-z-new"]],
    ["waits for a pod to go", {}, butA("new", daemon("a", "new", GOING)), {}, []],
    [
      "drops the younger of two",
      {},
      [daemon("a", "x", { creationTimestamp: secondsAgo(1) }), ...all("new")],
      {},
      ["-a-x"],
    ],
    ["clears a failed pod", {}, butA("new", daemon("a", "new", FAILED)), {}, ["-a-new"]],
    ["backs off", {}, butA("new", daemon("a", "new", FAILED)), held, []],
    ["backs off under surge too", surge, [daemon("a", "new", FAILED), ...all("old")], held, []],
    ["updates one node at a time", {}, all("old"), {}, ["-a-old"]],
    ["rounds a percentage up", rolling({ maxUnavailable: "40%" }), all("old"), {}, ["-a-old", "-b-old"]],
    ["stops at a broken pod", {}, butA("old", daemon("a", "new", UNREADY)), {}, []],
    [
      "waits out minReadySeconds",
      { minReadySeconds: 9 },
      butA("old", daemon("a", "new", { readyFor: 8 })),
      {},
      [],
    ],
    ["updates a broken old pod out of turn", {}, butA("old", daemon("a", "x", UNREADY)), {}, ["-a-x"]],
    [
      "is not held up by a lost node",
      {},
      butA("old", daemon("a", "x", UNREADY)),
      { fits: { a: "tolerated" } },
      ["-b-old"],
    ],
    ["leaves OnDelete alone", { updateStrategy: { type: "OnDelete" } }, butA("old"), {}, ["+a"]],
    ["surges on one node", surge, all("old"), {}, ["+a"]],
    ["waits for the surge", surge, [daemon("a", "new", UNREADY), ...all("old")], {}, []],
    ["then moves on", surge, [daemon("a", "new"), ...all("old")], {}, ["-a-old", "+b"]],
  ])("%s", (_name, spec, pods, options, expected) => {
    const steps = plan(aSet(spec), observe(pods, options));
    expect(
      steps.map(({ op, pod }) => (op === "create" ? `+${nodeOf(pod)}` : `-${pod.metadata.name}`)),
    ).toEqual(expected);
  });

  test("any rollout ends, and keeps within its limit on the way", () => {
    const choices = fc.infiniteStream(fc.nat());
    const property = fc.property(
      fc.integer({ min: 1, max: 7 }),
      fc.integer({ min: 1, max: 3 }),
      fc.boolean(),
      choices,
      (count, limit, surges, random) => {
        const nodes = Array.from({ length: count }, (_, index) => `n${index}`);
        const set = aSet(
          rolling(surges ? { maxSurge: limit, maxUnavailable: 0 } : { maxUnavailable: limit }),
        );
        const isUp = (pod) => isPodAvailable(pod, 0, NOW_MS);
        let pods = nodes.map((node) => daemon(node, "old"));
        for (let round = 0; round < 100; round++) {
          for (const { op, pod } of plan(set, observe(pods, { nodes }))) {
            if (op === "create") pods.push(daemon(nodeOf(pod), "new", UNREADY));
            else Object.assign(pod.metadata, GOING);
          }
          expect(new Set(pods.filter(isUp).map(nodeOf)).size).toBeGreaterThanOrEqual(
            surges ? count : count - limit,
          );
          expect(surges ? pods.filter(isPodActive).length - limit : pods.length).toBeLessThanOrEqual(count);
          const moving = pods.filter((pod) => !isUp(pod));
          const next = moving[random.next().value % moving.length];
          if (!next) break;
          pods = pods
            .filter((pod) => pod !== next)
            .concat(isPodActive(next) ? [daemon(nodeOf(next), "new")] : []);
        }
        expect(pods.map(revisionOf)).toEqual(nodes.map(() => "new"));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

test("the status counts nodes", () => {
  const pods = [daemon("a", "new"), daemon("b", "old", UNREADY), daemon("d", "new")];
  expect(statusOf(aSet(), observe(pods, { nodes: ["a", "b", "c", "d"], fits: { d: "tolerated" } }))).toEqual({
    desiredNumberScheduled: 3,
    currentNumberScheduled: 2,
    updatedNumberScheduled: 1,
    numberMisscheduled: 1,
    numberReady: 1,
    numberAvailable: 1,
    numberUnavailable: 2,
  });
});

test("the wait for a replacement grows in one place, and is forgotten after a quiet time", () => {
  const replacements = new Replacements({ firstMs: 1000, maxMs: 60_000 });
  for (let count = 0; count < 4; count++) replacements.note("a", 0);
  expect(replacements.heldUntilMs("a")).toBeGreaterThanOrEqual(6000);
  expect(replacements.heldUntilMs("b")).toBe(0);
  replacements.note("b", 70_000);
  expect(replacements.heldUntilMs("a")).toBe(0);
});
