import { diagnose, evaluateNodes } from "../src/evaluation";
import { Placement } from "../src/placement";
import { shapeOf } from "../src/pod-shape";
import { profileOf } from "../src/profile";
import { residentOf } from "../src/snapshot/resident";
import { Snapshot } from "../src/snapshot/snapshot";
import { trimNode } from "../src/snapshot/trim";
import { aNode, aPod } from "./fixtures";

/** Nodes are given as for `aNode`, with the pods that they hold. */
function place(pod, nodes, options) {
  const snapshot = new Snapshot();
  snapshot.workloads.set("default", "Service/served", [{ key: "app", operator: "In", values: ["served"] }]);
  for (const { holds = [], ...fields } of nodes) {
    const node = aNode(fields);
    const nodeName = node.metadata.name;
    snapshot.setNode(trimNode(node));
    for (const [index, held] of holds.entries()) {
      snapshot.addPod(residentOf(aPod({ name: `${nodeName}-${index}`, ...held, nodeName }), nodeName));
    }
  }
  return {
    nodes: snapshot.nodes,
    placement: new Placement(
      shapeOf(aPod(pod), "reddwarf"),
      profileOf("default-scheduler", options),
      snapshot,
    ),
  };
}

const BRAND = "unresolvable: node(s) didn't offer the pod's zone brand";
const CORDON = "unresolvable: node(s) were unschedulable";
const TAINT = "unresolvable: node(s) had untolerated taint {team: red}";
const SELECTOR = "unresolvable: node(s) didn't match Pod's node affinity/selector";
const PORT = "unschedulable: node(s) didn't have free ports for the requested pod ports";

const tainted = (effect) => ({ taints: [{ key: "team", value: "red", effect }] });
const tolerating = (toleration) => ({ tolerations: [toleration] });
const requiring = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const term = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const named = (name) => ({ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] });
const port = (fields) => ({ ports: [{ containerPort: 80, hostPort: 8080, ...fields }] });
const cpu = (cpu) => ({ requests: { cpu } });
const init = (cpu, restartPolicy) => ({
  initContainers: [{ resources: { requests: { cpu } }, restartPolicy }],
});
const app = (app) => ({ labels: { app } });
const zone = (zone, ...holds) => ({ labels: { zone }, holds });
const about = (app, fields) => ({ topologyKey: "zone", labelSelector: { matchLabels: { app } }, ...fields });
const must = (kind, ...terms) => ({
  affinity: { [kind]: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});
const would = (kind, podAffinityTerm) => ({
  affinity: { [kind]: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm }] } },
});
const spread = (fields) => ({
  ...app("web"),
  topologySpreadConstraints: [about("web", { maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", ...fields })],
});
const web = app("web");
const host = (name, ...holds) => ({ labels: { "kubernetes.io/hostname": name }, holds });
const ssd = { labels: { disk: "ssd", cores: "8" } };

// prettier-ignore
test.each([
  ["a brand on offer", { brand: "lx" }, { brands: "reddwarf,lx" }, "fits"],
  ["a brand in other spelling", { brand: " LX" }, { brands: "reddwarf, Lx" }, "fits"],
  ["a brand that is not on offer", { brand: "lx" }, { brands: "reddwarf" }, BRAND],
  ["a brand that only begins alike", { brand: "l" }, { brands: "lx" }, BRAND],
  ["the default brand on offer", {}, { brands: "reddwarf" }, "fits"],
  ["the default brand not on offer", {}, { brands: "lx" }, BRAND],
  ["a node that lists no brands", { brand: "bhyve" }, {}, "fits"],
  ["a label for the brand", { brand: "lx" }, { labels: { "brand.reddwarf.io/lx": "true" } }, "fits"],
  ["a label for another brand", {}, { labels: { "brand.reddwarf.io/lx": "true" } }, BRAND],
  ["the brand before all else", { brand: "lx", ...cpu("9") }, { brands: "reddwarf", unschedulable: true }, BRAND],

  ["a cordoned node", {}, { unschedulable: true }, CORDON],
  ["a tolerated cordon", tolerating({ key: "node.kubernetes.io/unschedulable", operator: "Exists" }), { unschedulable: true }, "fits"],
  ["NoSchedule", {}, tainted("NoSchedule"), TAINT],
  ["NoExecute", {}, tainted("NoExecute"), TAINT],
  ["PreferNoSchedule", {}, tainted("PreferNoSchedule"), "fits"],
  ["a tolerated taint", tolerating({ key: "team", value: "red" }), tainted("NoSchedule"), "fits"],
  ["a toleration of all", tolerating({ operator: "Exists" }), tainted("NoExecute"), "fits"],
  ["a toleration of another value", tolerating({ key: "team", value: "blue" }), tainted("NoSchedule"), TAINT],
  ["a toleration of another effect", tolerating({ operator: "Exists", effect: "NoExecute" }), tainted("NoSchedule"), TAINT],

  ["a matching selector", { nodeSelector: { disk: "ssd" } }, ssd, "fits"],
  ["a selector that matches in part", { nodeSelector: { disk: "ssd", zone: "a" } }, ssd, SELECTOR],
  ["one matching term of two", requiring(term("disk", "In", "hdd"), term("cores", "Gt", "4")), ssd, "fits"],
  ["no matching term", requiring(term("disk", "NotIn", "ssd"), term("cores", "Lt", "4")), ssd, SELECTOR],
  ["an empty term", requiring({}), ssd, SELECTOR],
  ["the node's name", requiring(named("node")), {}, "fits"],
  ["another node's name", requiring({ ...named("other"), ...term("disk", "Exists") }), ssd, SELECTOR],
  ["affinity without the selector", { ...requiring(named("node")), nodeSelector: { zone: "a" } }, {}, SELECTOR],

  ["a host port in use", port(), { holds: [port()] }, PORT],
  ["another host port", port({ hostPort: 8081 }), { holds: [port()] }, "fits"],
  ["another protocol", port({ protocol: "UDP" }), { holds: [port()] }, "fits"],
  ["another address", port({ hostIP: "10.0.0.1" }), { holds: [port({ hostIP: "10.0.0.2" })] }, "fits"],
  ["a port held on all addresses", port({ hostIP: "10.0.0.1" }), { holds: [port({ hostIP: "0.0.0.0" })] }, PORT],
  ["container ports alone", port({ hostPort: undefined }), { holds: [port({ hostPort: undefined })] }, "fits"],

  ["exactly the room left", cpu("1"), { holds: [cpu("3")] }, "fits"],
  ["a millicore more", cpu("1001m"), { holds: [cpu("3")] }, "unschedulable: Insufficient cpu"],
  ["more than the node has", { requests: { cpu: "5", memory: "9Gi" } }, {}, "unresolvable: Insufficient cpu, Insufficient memory"],
  ["no request on an overfull node", cpu("0"), { holds: [cpu("5")] }, "fits"],
  ["the limit on pods", {}, { room: { pods: "1" }, holds: [{}] }, "unschedulable: Too many pods"],
  ["an init container, which runs alone", { ...cpu("3"), ...init("4") }, {}, "fits"],
  ["a sidecar, which adds up", cpu("1"), { holds: [{ ...cpu("2"), ...init("2", "Always") }] }, "unschedulable: Insufficient cpu"],
  ["overhead", cpu("1"), { holds: [{ ...cpu("3"), overhead: { cpu: "1m" } }] }, "unschedulable: Insufficient cpu"],
  ["an extended resource", { requests: { "a.io/gpu": "1" } }, { room: { "a.io/gpu": "1" } }, "fits"],
  ["a missing extended resource", { requests: { "a.io/gpu": "1" } }, {}, "unresolvable: Insufficient a.io/gpu"],
])("filters: %s", (_name, pod, node, want) => {
  const { placement, nodes } = place(pod, [node]);
  const { kind, reasons } = placement.filter(nodes[0]);
  expect(reasons ? `${kind}: ${reasons.join(", ")}` : kind).toBe(want);
  expect(placement.bestNode()).toBe(want === "fits" ? nodes[0] : undefined);
});

// prettier-ignore
test.each([
  ["affinity", must("podAffinity", about("web")), [zone("a", web), zone("a"), zone("b"), {}], [0, 1]],
  ["the first of pods that attract each other", { ...web, ...must("podAffinity", about("web")) }, [zone("a"), {}], [0]],
  ["affinity to a pod in another namespace", must("podAffinity", about("web")), [zone("a", { ...web, namespace: "x" })], []],
  ["affinity to all namespaces", must("podAffinity", about("web", { namespaceSelector: {} })), [zone("a", { ...web, namespace: "x" })], [0]],
  ["anti-affinity", must("podAntiAffinity", about("web")), [zone("a", web), zone("a"), zone("b"), {}], [2, 3]],
  ["another pod's anti-affinity", web, [zone("a", must("podAntiAffinity", about("web"))), zone("a"), zone("b")], [2]],
  ["matchLabelKeys", { labels: { v: "2" }, ...must("podAntiAffinity", about("web", { matchLabelKeys: ["v"] })) }, [zone("a", { labels: { app: "web", v: "1" } }), zone("b", { labels: { app: "web", v: "2" } })], [0]],
  ["spread", spread(), [zone("a", web), zone("a"), zone("b"), {}], [2]],
  ["spread with a larger skew", spread({ maxSkew: 2 }), [zone("a", web, web), zone("b", web), zone("c")], [1, 2]],
  ["spread beside a terminating pod", spread(), [zone("a", { ...web, deletionTimestamp: "now" }), zone("b")], [0, 1]],
  ["spread over too few domains", spread({ minDomains: 3 }), [zone("a", web), zone("b", web)], []],
  ["spread that counts a tainted domain", spread(), [zone("a", web), { ...zone("b"), ...tainted("NoSchedule") }], []],
  ["spread that honours taints", spread({ nodeTaintsPolicy: "Honor" }), [zone("a", web), { ...zone("b"), ...tainted("NoSchedule") }], [0]],
  ["spread that honours the selector", { ...spread(), nodeSelector: { zone: "a" } }, [zone("a", web), zone("b")], [0]],
  ["spread that ignores it", { ...spread({ nodeAffinityPolicy: "Ignore" }), nodeSelector: { zone: "a" } }, [zone("a", web), zone("b")], []],
])("filters across nodes: %s", (_name, pod, nodes, want) => {
  const { placement } = place(pod, nodes.map((node, at) => ({ ...node, name: `n${at}` })));
  expect(placement.rank().map(({ node }) => node.index)).toEqual(want);
});

test("the best of many nodes is found again after each change", () => {
  const { placement } = place(
    cpu("1"),
    Array.from({ length: 300 }, (_, at) => ({ name: `n${at}`, room: { cpu: 2 + ((at * 7) % 13) } })),
  );
  const { snapshot, shape, profile } = placement;
  for (let step = 0; step < 200; step++) {
    const [best] = new Placement(shape, profile, snapshot).rank().sort((a, b) => b.score - a.score);
    expect(placement.again().bestNode().name).toBe(best.node.name);
    snapshot.addPod(residentOf(aPod({ name: `p${step}`, ...cpu("1") }), best.node.name));
    if (step % 3 === 0) snapshot.removePod(`uid-p${step >> 1}`);
    if (step % 10 === 0) snapshot.removeNode(`n${step}`);
  }
});

test("a profile can pack nodes, and leave a resource for others to count", () => {
  const scoringStrategy = { type: "MostAllocated", resources: [{ name: "cpu", weight: 1 }] };
  const args = {
    NodeResourcesFit: { scoringStrategy, ignoredResources: [], ignoredResourceGroups: ["a.io"] },
  };
  const nodes = [{ name: "idle" }, { name: "busy", holds: [cpu("2")] }];
  expect(place({ requests: { "a.io/gpu": "1" } }, nodes, { args }).placement.bestNode().name).toBe("busy");
});

test("RequestedToCapacityRatio scores along its shape", () => {
  const shape = [
    { utilization: 30, score: 2 },
    { utilization: 70, score: 10 },
    { utilization: 80, score: 5 },
  ];
  const resources = [{ name: "cpu", weight: 1 }];
  const scoringStrategy = {
    type: "RequestedToCapacityRatio",
    resources,
    requestedToCapacityRatio: { shape },
  };
  const nodes = ["0", "1", "2", "3"].map((name) => ({ name, holds: [cpu(name)] }));
  const { placement } = place(cpu("1"), nodes, { args: { NodeResourcesFit: { scoringStrategy } } });
  const scores = evaluateNodes(placement).map(
    ({ scores }) => scores.find(({ plugin }) => plugin === "NodeResourcesFit").score,
  );
  expect(scores).toEqual([0.2, 0.6, 0.75, 0.5]);
});

const preferring = (...wishes) => ({
  affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: wishes } },
});

// prettier-ignore
test.each([
  ["less CPU taken", cpu("1"), { holds: [cpu("2")] }, { holds: [cpu("1")] }],
  ["less memory taken", {}, { holds: [{ requests: { memory: "2Gi" } }] }, { holds: [{ requests: { memory: "1Gi" } }] }],
  ["the larger share left", cpu("1"), {}, { room: { cpu: "32" }, holds: [cpu("2")] }],
  ["fewer pods, where none requests anything", {}, { holds: [{}, {}] }, { holds: [{}] }],
  ["a busy node to one that would rather not", {}, tainted("PreferNoSchedule"), { holds: [cpu("4")] }],
  ["an idle node whose taint is tolerated", tolerating({ operator: "Exists" }), { holds: [{}] }, tainted("PreferNoSchedule")],
  ["a busy node that it wishes for", preferring({ weight: 1, preference: term("disk", "Exists") }), {}, { ...ssd, holds: [cpu("4")] }],
  ["the weightier wish", preferring({ weight: 10, preference: named("worse") }, { weight: 20, preference: named("better") }), {}, {}],
  ["CPU and memory equally used", cpu("1"), { holds: [cpu("1")] }, { holds: [{ requests: { memory: "3Gi" } }] }],
  ["a node that has its image", {}, {}, { images: [{ names: ["reddwarf.io/host:latest"], sizeBytes: 9e8 }], holds: [{}] }],
  ["the company that it wishes for", would("podAffinity", about("web")), zone("a"), zone("b", web)],
  ["to keep away, if it wishes that", would("podAntiAffinity", about("web")), zone("a", web), zone("b", {}, {})],
  ["to keep away, if another wishes that", web, zone("a", would("podAntiAffinity", about("web"))), zone("b", {}, {})],
  ["a pod that needs it near", web, zone("a"), zone("b", must("podAffinity", about("web")))],
  ["the emptier domain", spread({ whenUnsatisfiable: "ScheduleAnyway" }), zone("a", web), zone("b", {}, {})],
  ["any domain to none", spread({ whenUnsatisfiable: "ScheduleAnyway" }), {}, zone("b", web)],
  ["a host with fewer of its Service's pods", app("served"), host("a", app("served")), host("b", {}, {})],
])("scores: prefers %s", (_name, pod, worse, better) => {
  const nodes = [{ ...worse, name: "worse" }, { ...better, name: "better" }];
  expect(place(pod, nodes).placement.bestNode().name).toBe("better");
  expect(place(pod, nodes.toReversed()).placement.bestNode().name).toBe("better");
});

describe("the explanation", () => {
  test("counts the nodes by reason, and names the brands", () => {
    const nodes = [
      { name: "a", brands: "bhyve" },
      { name: "b", brands: "reddwarf,lx" },
      { name: "c", brands: "reddwarf" },
    ];
    expect(diagnose(place({ brand: "bhyve", ...cpu("5") }, nodes).placement).message).toBe(
      "0/3 nodes are available: 2 node(s) didn't offer the pod's zone brand, 1 Insufficient cpu. " +
        'The pod wants brand "bhyve"; brands on offer: bhyve, lx, reddwarf.',
    );
  });

  test("leaves brands out where they refused nothing", () => {
    const { placement } = place(cpu("5"), [{ name: "a", brands: "reddwarf,lx" }, { name: "b" }]);
    expect(diagnose(placement).message).toBe("0/2 nodes are available: 2 Insufficient cpu.");
  });

  test("gives each refusal's details on demand, and the scores of a node that fits", () => {
    const nodes = [
      { name: "full", ...zone("a", { ...web, ...cpu("3500m"), ...port() }), ...tainted("NoSchedule") },
      { name: "free", labels: { zone: "b", disk: "ssd" } },
    ];
    const pod = { ...spread(), ...cpu("1"), ...port(), nodeSelector: { disk: "ssd" } };
    const [full, free] = evaluateNodes(
      place({ ...pod, ...must("podAntiAffinity", about("web")) }, nodes).placement,
    );
    expect(full.refusals.map(({ plugin, refusal }) => `${plugin}: ${refusal.detail(full.node)}`)).toEqual([
      "TaintToleration: needs a toleration of team=red:NoSchedule",
      "NodeAffinity: needs disk=ssd",
      "NodePorts: default/full-0 has 8080/TCP",
      "NodeResourcesFit: cpu: needs 1, has 500m left, 500m short",
      "InterPodAffinity: 1 pod(s) in zone=a match app=web",
    ]);
    expect(free.scores).toContainEqual({ plugin: "TaintToleration", weight: 3, score: 1 });
  });

  test("says so when there are no nodes", () => {
    expect(diagnose(place({}, []).placement).message).toBe(
      "0/0 nodes are available: the cluster has no nodes.",
    );
  });

  test("stays short whatever the pod and the nodes say", () => {
    const node = (_, index) => ({ name: `n${index}`, taints: [{ key: `k${index}`, effect: "NoSchedule" }] });
    const message = diagnose(
      place({ brand: "x".repeat(9999) }, Array.from({ length: 50 }, node)).placement,
    ).message;
    expect(message).toContain("and 40 more reason(s)");
    expect(message.length).toBeLessThan(1024);
  });
});

test("a request too large to add exactly leaves no error behind", () => {
  const snapshot = new Snapshot();
  snapshot.setNode(aNode());
  snapshot.addPod(residentOf(aPod({ name: "small", ...cpu("1m") }), "node"));
  snapshot.addPod(residentOf(aPod({ name: "huge", ...cpu("1e30") }), "node"));
  snapshot.removePod("uid-huge");
  expect(snapshot.node("node").load.requested("cpu")).toBe(1);
});
