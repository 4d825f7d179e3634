import { diagnose } from "../src/evaluation";
import { Placement } from "../src/placement";
import { shapeOf } from "../src/pod-shape";
import { profileOf } from "../src/profile";
import { residentOf } from "../src/snapshot/resident";
import { Snapshot } from "../src/snapshot/snapshot";
import { trimNode, trimPod } from "../src/snapshot/trim";
import { aNode, aPod } from "./fixtures";

/** Nodes are given as for `aNode`, with the pods that they hold. */
function place(pod, nodes) {
  const snapshot = new Snapshot();
  for (const { holds = [], ...fields } of nodes) {
    const node = aNode(fields);
    const nodeName = node.metadata.name;
    snapshot.setNode(trimNode(node));
    for (const [index, held] of holds.entries()) {
      snapshot.addPod(
        residentOf(trimPod(aPod({ name: `${nodeName}-${index}`, ...held, nodeName })), nodeName),
      );
    }
  }
  return {
    nodes: snapshot.nodes,
    placement: new Placement(shapeOf(aPod(pod), "reddwarf"), profileOf("default-scheduler"), snapshot),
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

  test("says so when there are no nodes", () => {
    expect(diagnose(place({}, []).placement).message).toMatch(/the cluster has no nodes.*on offer: none/);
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
