import { TAINT_NOT_READY, TAINT_UNREACHABLE } from "@reddwarf/core";
import { Heartbeats } from "../src/node-lifecycle/heartbeats";
import { taintsFor } from "../src/node-lifecycle/plan";
import { evictionDueMs } from "../src/pod-eviction/plan";
import { aPod, NOW_MS, secondsAgo } from "./support/objects";

describe("Heartbeats", () => {
  /** Nodes named 0, 1, ... that were last heard at these times. The grace period is 40. */
  function heardAt(times) {
    const heartbeats = new Heartbeats(40);
    for (const [index, time] of times.entries())
      heartbeats.track(String(index), time === "lost", time === "lost" ? -999 : time);
    return heartbeats;
  }

  test("a heartbeat renews the grace period, and other changes don't", () => {
    const heartbeats = heardAt([0, 0]);
    heartbeats.hear("0", 30);
    heartbeats.track("1", false, 30);
    expect(["0", "1"].map((name) => heartbeats.graceLeftMs(name, 40))).toEqual([30, 0]);
  });

  test.each([
    ["one of two", [0, 35], false],
    ["one of three", [0, 35, 35], false],
    ["two of four", [0, 0, 35, 35], false],
    ["the only node", [0], true],
    ["two of three", [0, 0, 35], true],
    ["all, with staggered heartbeats", [0, 5, 9], true],
    ["one of the two that remain", ["lost", "lost", 0, 35], false],
  ])("the silence of %s", (_name, times, isOutage) => {
    expect(heardAt(times).isOutage(40)).toBe(isOutage);
  });

  test("after an outage, the stragglers get another grace period", () => {
    const heartbeats = heardAt([0, 0, 0]);
    for (const time of [100, 130]) for (const name of ["0", "1"]) heartbeats.hear(name, time);
    expect([139, 140].map((time) => heartbeats.isOutage(time))).toEqual([true, false]);
  });
});

describe("taintsFor", () => {
  const lost = ["unreachable:NoSchedule", "unreachable:NoExecute"];
  const parse = (text) => ({ key: `node.kubernetes.io/${text.split(":")[0]}`, effect: text.split(":")[1] });

  test.each([
    { name: "a silent node is given up", ready: "Unknown", givesUp: true, want: lost },
    { name: "an outage only keeps new pods off", ready: "Unknown", want: [lost[0]] },
    { name: "a lost node stays so until it reports", ready: "Unknown", has: lost, want: lost },
    {
      name: "a node that is back keeps only others' taints",
      has: [...lost, "mine:NoSchedule"],
      want: ["mine:NoSchedule"],
    },
    {
      name: "an unready node",
      ready: "False",
      has: lost,
      want: ["not-ready:NoSchedule", "not-ready:NoExecute"],
    },
    { name: "a cordoned node", unschedulable: true, want: ["unschedulable:NoSchedule"] },
    { name: "a full disk", disk: "True", want: ["disk-pressure:NoSchedule"] },
  ])("$name", ({ ready = "True", disk = "False", has = [], unschedulable, givesUp = false, want }) => {
    const conditions = [
      { type: "Ready", status: ready },
      { type: "DiskPressure", status: disk },
    ];
    const node = { spec: { unschedulable, taints: has.map(parse) }, status: { conditions } };
    expect(taintsFor(node, givesUp, secondsAgo(0))).toMatchObject(want.map(parse));
  });
});

describe("evictionDueMs", () => {
  const tolerate = (key, tolerationSeconds) => ({
    key,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds,
  });
  const defaults = [tolerate(TAINT_NOT_READY, 300), tolerate(TAINT_UNREACHABLE, 300)];
  const dated = (key) => ({ taint: { key, effect: "NoExecute" }, sinceMs: NOW_MS });

  test.each([
    ["no toleration", [], [TAINT_UNREACHABLE], 0],
    ["admission's toleration of a silent node", defaults, [TAINT_UNREACHABLE], 0],
    ["admission's toleration of an unready node", defaults, [TAINT_NOT_READY], 300],
    ["the user's own period", [tolerate(TAINT_UNREACHABLE, 60), defaults[0]], [TAINT_UNREACHABLE], 60],
    ["the user's own five minutes", defaults.toReversed(), [TAINT_UNREACHABLE], 300],
    ["a toleration without end", [tolerate(TAINT_UNREACHABLE)], [TAINT_UNREACHABLE], Infinity],
    ["a toleration of everything", [{ operator: "Exists" }], ["a", TAINT_UNREACHABLE], Infinity],
    ["the sooner of two taints", [tolerate("a", 60), tolerate("b", 30)], ["a", "b"], 30],
    ["one taint of two tolerated", [tolerate("a")], ["a", "b"], 0],
  ])("with %s", (_name, tolerations, keys, seconds) => {
    const dueMs = evictionDueMs(aPod("p", { spec: { tolerations } }), keys.map(dated));
    expect(Math.max(dueMs - NOW_MS, 0)).toBe(seconds * 1000);
  });

  test("a pod that came after the taint gets its whole period", () => {
    const pod = aPod("p", {
      spec: { tolerations: [tolerate("a", 60)] },
      creationTimestamp: secondsAgo(-100),
    });
    expect(evictionDueMs(pod, [dated("a")])).toBe(NOW_MS + 160_000);
  });
});
