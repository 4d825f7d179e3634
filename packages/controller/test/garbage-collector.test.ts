import { ConfigMaps } from "@reddwarf/core";
import { FOREGROUND, Graph, isOfInterest, itemOf, ORPHAN } from "../src/garbage-collector/graph";
import { planCollecting, planFinalizing } from "../src/garbage-collector/plan";
import { metadataOf, secondsAgo } from "./support/objects";

const owner = (name, blockOwnerDeletion = true) => ({ name, uid: `uid-${name}`, blockOwnerDeletion });
const deleting = (finalizer) => ({ deletionTimestamp: secondsAgo(1), finalizers: [finalizer] });
const anItem = (name, ownerReferences = [], more = {}) =>
  itemOf(ConfigMaps, metadataOf(name, { ownerReferences, ...more }));
const waiting = (name, owners) => anItem(name, owners, deleting(FOREGROUND));

function graphOf(items) {
  const graph = new Graph();
  for (const item of items) graph.set(item.uid, item);
  return graph;
}

test.each([
  { name: "keeps what has a live owner", states: ["alive", "alive"], want: undefined },
  {
    name: "drops a dead owner beside a live one",
    states: ["gone", "alive"],
    want: { op: "set-owners", owners: [owner("b")] },
  },
  {
    name: "unblocks a waiting owner beside a live one",
    states: ["alive", "waiting"],
    want: { op: "set-owners", owners: [owner("a")] },
  },
  {
    name: "deletes what has lost all owners",
    states: ["gone", "gone"],
    hasChild: true,
    want: { op: "delete", policy: "Background" },
  },
  {
    name: "deletes a leaf of a foreground deletion plainly",
    states: ["waiting", "gone"],
    want: { op: "delete", policy: "Background" },
  },
  {
    name: "passes a foreground deletion down",
    states: ["waiting", "gone"],
    hasChild: true,
    want: { op: "delete", policy: "Foreground" },
  },
  {
    name: "honours the object's own wish to orphan",
    states: ["gone", "gone"],
    finalizers: [ORPHAN],
    want: { op: "delete", policy: "Orphan" },
  },
])("planCollecting $name", ({ states, hasChild, finalizers, want }) => {
  const item = anItem("it", [owner("a"), owner("b")], { finalizers });
  expect(planCollecting(item, states, graphOf(hasChild ? [anItem("child", [owner("it")])] : []))).toEqual(
    want,
  );
});

test.each([
  ["orphans", [anItem("it", [], deleting(ORPHAN))], "orphan-dependents"],
  ["leaves others' finalizers alone", [anItem("it", [], deleting("example.com/hold"))], undefined],
  ["releases what has no dependents", [waiting("it")], "release"],
  ["waits for a blocking dependent", [waiting("it"), anItem("a", [owner("it")])], undefined],
  ["does not wait for another", [waiting("it"), anItem("a", [owner("it", false)])], "release"],
  ["does not wait for itself", [waiting("it", [owner("it")])], "release"],
  [
    "breaks a cycle",
    [waiting("it", [owner("b")]), waiting("a", [owner("it")]), waiting("b", [owner("a")])],
    "release",
  ],
  [
    "waits until a cycle is all being deleted",
    [waiting("it", [owner("a")]), anItem("a", [owner("it")])],
    undefined,
  ],
  [
    "waits for a cycle that it is not in",
    [waiting("it"), waiting("a", [owner("it"), owner("b")]), waiting("b", [owner("a")])],
    undefined,
  ],
])("planFinalizing %s", (_name, items, want) => {
  expect(planFinalizing(items[0], graphOf(items))?.op).toBe(want);
});

test("nothing is kept of an object without owners, or of one that is gone", () => {
  expect([{}, { ownerReferences: [] }, deleting("other"), deleting(ORPHAN)].map(isOfInterest)).toEqual([
    false,
    false,
    false,
    true,
  ]);
  const graph = graphOf([anItem("it", [owner("a"), owner("a")]), anItem("it", [owner("b")])]);
  expect([graph.hasDependents("uid-a"), graph.hasDependents("uid-b")]).toEqual([false, true]);
  graph.set("uid-it", undefined);
  expect([[...graph.all()], graph.hasDependents("uid-b")]).toEqual([[], false]);
});
