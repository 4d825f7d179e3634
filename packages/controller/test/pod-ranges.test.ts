import { Events, Ipv4Range, Nodes } from "@reddwarf/core";
import { describeWith, TestCluster, until } from "@reddwarf/testing";
import fc from "fast-check";
import { RangePool } from "../src/pod-ranges/pool";

const poolOf = (text) => new RangePool(Ipv4Range.parse(text));
const drain = (pool) => [..."abcde"].map((holder) => pool.take(holder)?.toString()).filter(Boolean);

test.each([
  ["10.88.0.0/23", [], ["10.88.0.0/24", "10.88.1.0/24"]],
  ["10.88.0.16/28", [], ["10.88.0.16/28"]],
  ["10.88.0.0/22", ["10.88.0.0/23", "10.88.3.128/25"], ["10.88.2.0/24"]],
  ["10.88.0.0/23", ["10.0.0.0/8"], []],
  ["10.88.0.0/24", ["10.87.255.0/24", "10.88.1.0/24"], ["10.88.0.0/24"]],
])("%s less %j gives %j", (whole, held, expected) => {
  const pool = poolOf(whole);
  for (const range of held) pool.hold(range, Ipv4Range.parse(range));
  expect(drain(pool)).toEqual(expected);
});

test("no range is shared or lost, however nodes come and go", () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.constantFrom(..."abcdefg")), { size: "medium" });
  const property = fc.property(steps, (changes) => {
    const pool = poolOf("10.88.0.0/22");
    const held = new Map();
    for (const [comes, node] of changes) {
      const range = comes ? pool.take(node) : pool.release(node);
      if (range) expect(String(range)).toBe(held.get(node) ?? String(range));
      if (range) held.set(node, String(range));
      else held.delete(node);
      expect([new Set(held.values()).size, pool.freeCount]).toEqual([held.size, 4 - held.size]);
    }
  });
  fc.assert(property, { seed: 1 });
});

describeWith(["redis-server"], "the controller", () => {
  let cluster;
  beforeAll(async () => (cluster = await TestCluster.start()));
  afterAll(() => cluster.stop());

  const start = () => cluster.startDaemon("controller", ["--pod-cidr", "10.88.0.0/22"]);
  const create = (name, spec) => cluster.client.create(Nodes, { metadata: { name }, spec });
  const untilRanges = (count) =>
    until(async () => {
      const nodes = (await cluster.client.list(Nodes)).items.filter(({ spec }) => spec.podCIDR);
      expect(nodes).toHaveLength(count);
      return Object.fromEntries(nodes.map(({ metadata, spec }) => [metadata.name, spec.podCIDR]));
    });

  test("gives each range once, over a restart, and passes a deleted node's on", async () => {
    await create("by-hand", { podCIDR: "10.88.0.0/24" });
    const first = await start();
    await create("early");
    expect(await untilRanges(2)).toMatchObject({ early: "10.88.1.0/24" });
    await first.stop("SIGKILL");

    await Promise.all(Array.from({ length: 30 }, (_, index) => create(`a-${index}`)));
    const second = await start();
    expect(new Set(Object.values(await untilRanges(4))).size).toBe(4);
    await until(async () => {
      const { items } = await cluster.client.list(Events, { fieldSelector: "reason=CIDRNotAvailable" });
      expect(items.length).toBeGreaterThan(1);
      expect(items[0].message).toContain("--pod-cidr 10.88.0.0/22");
    });

    await cluster.client.delete(Nodes, { name: "early" });
    expect(Object.values(await untilRanges(4))).toContain("10.88.1.0/24");
    expect(second.stderr.match(/No part of/g)).toHaveLength(1);
  });

  test.each(["10.88.0.0", "10.88.0.1/16", "10.0.0.0/7", "10.88.0.0/31", "fd00::/64", "127.0.0.0/16"])(
    "refuses --pod-cidr %s",
    (range) => expect(cluster.startDaemon("controller", ["--pod-cidr", range])).rejects.toThrow(/It must/),
  );
});
