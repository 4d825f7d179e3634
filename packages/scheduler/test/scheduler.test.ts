import { until } from "@reddwarf/testing";
import fc from "fast-check";
import { aScheduler } from "./harness";

const big = (name, fields) => ({ name, requests: { cpu: "3" }, ...fields });

test("pods go by priority, then by arrival, whatever their shapes", async () => {
  const { node, pod, sent } = aScheduler();
  pod({ name: "low", priority: -1 });
  pod({ name: "first" });
  pod({ name: "second", brand: "lx" });
  pod({ name: "third" });
  pod({ name: "high", priority: 10 });
  expect(await sent()).toEqual([]);
  node({ name: "n" });
  expect(await sent()).toEqual(["high>n", "first>n", "second>n", "third>n", "low>n"]);
});

test("a pod that fits nowhere holds up no other", async () => {
  const { node, pod, sent, messages } = aScheduler();
  node({ name: "n", brands: "reddwarf" });
  for (let index = 0; index < 300; index++) pod({ name: `vm-${index}`, brand: "bhyve", priority: 1 });
  pod({ name: "plain" });
  expect(await sent()).toEqual(["plain>n"]);
  expect(messages.size).toBe(300);
});

test("other schedulers' pods and gated pods are left alone", async () => {
  const { node, pod, sent } = aScheduler();
  node({ name: "n" });
  pod({ name: "foreign", schedulerName: "other" });
  pod({ name: "gated", schedulingGates: [{ name: "wait" }] });
  expect(await sent()).toEqual([]);
  pod({ name: "gated" }, "MODIFIED");
  expect(await sent()).toEqual(["gated>n"]);
});

// prettier-ignore
test.each([
  ["the holder is deleted", ({ pod }) => pod(big("holder", { nodeName: "n" }), "DELETED")],
  ["the holder shrinks", ({ pod }) => pod({ name: "holder", nodeName: "n" }, "MODIFIED")],
  ["the node grows", ({ node }) => node({ name: "n", room: { cpu: "6" } }, "MODIFIED")],
  ["it asks for less", ({ pod }) => pod({ name: "waiter" }, "MODIFIED")],
])("a waiting pod is bound when %s", async (_name, change) => {
  const scheduler = aScheduler();
  scheduler.pod(big("holder", { nodeName: "n" }));
  scheduler.node({ name: "n" });
  scheduler.pod(big("waiter"));
  expect(await scheduler.sent()).toEqual([]);
  change(scheduler);
  expect(await scheduler.sent()).toEqual(["waiter>n"]);
});

describe("the room of a binding in flight", () => {
  async function inFlight() {
    const scheduler = aScheduler();
    scheduler.node({ name: "n" });
    scheduler.pod(big("a"));
    scheduler.pod(big("b"));
    expect(await scheduler.sent()).toEqual(["a>n"]);
    return scheduler;
  }

  test.each(["bound", "overtaken"])("stays held after the answer %s, while the watch lags", async (kind) => {
    const { binds, pod, sent } = await inFlight();
    binds[0].answer({ kind });
    pod(big("a"), "MODIFIED");
    expect(await sent()).toEqual(["a>n"]);
  });

  test.each([
    ["is deleted", big("a"), "DELETED"],
    ["turns out to be bound elsewhere", big("a", { nodeName: "other" }), "MODIFIED"],
  ])("is freed when the pod %s", async (_name, fields, type) => {
    const { pod, sent } = await inFlight();
    pod(fields, type);
    expect(await sent()).toEqual(["a>n", "b>n"]);
  });

  test("is freed when it fails, and the pod is tried again", async () => {
    const { binds, node, sent, messages } = await inFlight();
    binds[0].answer({ kind: "failed", cause: "denied" });
    expect(await sent()).toEqual(["a>n", "b>n"]);
    expect(messages.get("a")).toBe("binding to n failed: denied");
    node({ name: "m" });
    await until(async () => expect(await sent()).toEqual(["a>n", "b>n", "a>m"]));
  });
});

test("under any changes, a pod goes only where it fits, and waits only if it fits nowhere", async () => {
  const brand = fc.constantFrom("reddwarf", "lx");
  const step = fc.record({
    op: fc.constantFrom("node", "node", "drop node", "pod", "pod", "pod", "drop pod", "confirm"),
    pick: fc.nat(3),
    cpu: fc.integer({ min: 1, max: 4 }),
    brand,
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 60 }), async (steps) => {
    const scheduler = aScheduler();
    const nodes = new Map();
    const pods = new Map();
    const show = ({ name, brand, cpu, nodeName }, type) =>
      scheduler.pod({ name, brand, requests: { cpu }, nodeName }, type);
    const fits = (pod, node) => {
      const taken = [...pods.values()]
        .filter(({ on }) => on === node.name)
        .reduce((sum, { cpu }) => sum + cpu, 0);
      return node.brand === pod.brand && taken + pod.cpu <= node.cpu;
    };
    for (const [index, { op, pick, cpu, brand }] of steps.entries()) {
      const name = `n${pick}`;
      const picked = [...pods.values()][pick];
      if (op === "node") {
        nodes.set(name, { name, brand, cpu: 2 * cpu });
        scheduler.node({ name, brands: brand, room: { cpu: 2 * cpu } });
      } else if (op === "drop node") {
        nodes.delete(name);
        scheduler.node({ name }, "DELETED");
      } else if (op === "pod") {
        pods.set(`p${index}`, { name: `p${index}`, brand, cpu });
        show(pods.get(`p${index}`), "ADDED");
      } else if (op === "drop pod" && picked) {
        pods.delete(picked.name);
        show(picked, "DELETED");
      } else if (picked) {
        show(Object.assign(picked, { nodeName: picked.on }), "MODIFIED");
      }
      await scheduler.sent();
      for (const { pod, node } of scheduler.binds.splice(0)) {
        expect(pods.get(pod).on).toBeUndefined();
        expect(fits(pods.get(pod), nodes.get(node))).toBe(true);
        pods.get(pod).on = node;
      }
      const waiting = [...pods.values()].filter(({ on }) => !on);
      expect(waiting.filter((pod) => [...nodes.values()].some((node) => fits(pod, node)))).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
