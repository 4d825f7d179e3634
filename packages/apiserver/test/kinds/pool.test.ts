import { formatIpv4 } from "@reddwarf/core";
import fc from "fast-check";
import { addressPool, pickFree } from "../../src/kinds/core/service/pool";
import { addressValue, cidrContains } from "../../src/validation/network";

test.each([
  ["10.96.0.0/16", "10.96.0.1", "10.96.1.1", "10.96.255.254"],
  ["192.168.7.9/24", "192.168.7.1", "192.168.7.17", "192.168.7.254"],
  ["10.0.0.8/29", "10.0.0.9", "10.0.0.9", "10.0.0.14"],
])("%s runs from %s, by preference from %s, to %s", (cidr, ...bounds) => {
  const { first, firstPreferred, last } = addressPool(cidr);
  expect([first, firstPreferred, last].map(formatIpv4)).toEqual(bounds);
});

test("a pool hands out each number once, and the lower band last", () => {
  const pools = fc
    .tuple(fc.nat(20), fc.nat(20))
    .map(([low, high]) => ({ first: 5, firstPreferred: 5 + low, last: 5 + low + high }));
  const drains = (pool) => {
    const taken = [];
    for (let next; (next = pickFree(pool, (value) => !taken.includes(value))) !== undefined;)
      taken.push(next);
    const all = Array.from({ length: pool.last - pool.first + 1 }, (_, index) => pool.first + index);
    expect(taken.toSorted((a, b) => a - b)).toEqual(all);
    expect(Math.min(...taken.slice(0, pool.last - pool.firstPreferred + 1))).toBe(pool.firstPreferred);
  };
  fc.assert(fc.property(pools, drains), { seed: 1 });
});

test.each([
  ["0.0.1.2", 0x102n],
  ["::", 0n],
  ["1::", 1n << 112n],
  ["::ffff:1.2.3.4", 0xffff_0102_0304n],
  ["1:0:0:2:0:0:0:A", (1n << 112n) + (2n << 64n) + 10n],
  ["1:2:3:4:5:6:7:8", 0x1_0002_0003_0004_0005_0006_0007_0008n],
])("the value of %s", (address, value) => expect(addressValue(address)).toBe(value));

test.each([
  ["10.0.0.0/8", "10.255.0.1", true],
  ["10.0.0.0/8", "11.0.0.0", false],
  ["fe80::/10", "febf::1", true],
  ["::/0", "10.0.0.1", false],
])("whether %s holds %s", (range, address, holds) => expect(cidrContains(range, address)).toBe(holds));
