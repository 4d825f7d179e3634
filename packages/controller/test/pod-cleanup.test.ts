import { beyondThreshold, isStranded } from "../src/pod-cleanup/plan";
import { aPod, secondsAgo } from "./support/objects";

const going = { deletionTimestamp: secondsAgo(1) };
const aNode = (ready, ...keys) => ({
  spec: { taints: keys.map((key) => ({ key })) },
  status: { conditions: [{ type: "Ready", status: ready }] },
});
const OUT = "node.kubernetes.io/out-of-service";

test.each([
  ["unbound", { node: "" }, undefined, false],
  ["deleted and unbound", { ...going, node: "" }, undefined, true],
  [
    "written off already",
    { ...going, node: "", phase: "Failed", deletionGracePeriodSeconds: 0 },
    undefined,
    false,
  ],
  ["deleted on a silent node", going, aNode("Unknown"), false],
  ["deleted on a node that is out of service", going, aNode("Unknown", OUT), true],
  ["deleted on one that is ready all the same", going, aNode("True", OUT), false],
  ["tolerating such a node", {}, aNode("Unknown", OUT), false],
])("whether a pod is stranded that is %s", (_name, pod, node, expected) => {
  expect(isStranded(aPod("web", pod), () => node)).toBe(expected);
});

test("of too many finished pods, the evicted go first and then the oldest", () => {
  const aged = (name, seconds) => aPod(name, { creationTimestamp: secondsAgo(seconds) });
  const pods = [aged("young", 2), aged("old", 3), { ...aged("evicted", 1), status: { reason: "Evicted" } }];
  expect(beyondThreshold(pods, 1).map(({ metadata }) => metadata.name)).toEqual(["evicted", "old"]);
  expect(beyondThreshold(pods, 4)).toEqual([]);
});
