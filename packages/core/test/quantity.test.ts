import fc from "fast-check";
import { Quantity, QuantityError, ResourceQuantities } from "../src";

test.each([
  ["0.5Gi", "512Mi"],
  ["2.1Gi", "2254857830400m"],
  ["1024Ki", "1Mi"],
  ["1.5Ki", "1536"],
  ["0.5Ki", "512"],
  ["129e6", "129e6"],
  ["12E2", "1200"],
  ["1e-3", "1e-3"],
  ["1E", "1E"],
  ["1000M", "1G"],
  ["1500m", "1500m"],
  ["2000m", "2"],
  [0.15, "150m"],
  [".5", "500m"],
  ["5.", "5"],
  ["+1k", "1k"],
  ["-1.5", "-1500m"],
  ["0Gi", "0"],
  ["1500u", "1500u"],
  ["0.1n", "1n"],
  ["9Ei", "9223372036854775807"],
])("%s is printed as %s", (text, canonical) => {
  expect(String(Quantity.parse(text))).toBe(canonical);
});

test.each([
  ["129e6", 129_000_000n],
  ["500M", 500_000_000n],
  ["1Pi", 2n ** 50n],
  ["7Ei", 7n * 2n ** 60n],
  ["9007199254740993", 2n ** 53n + 1n],
  ["1m", 1n],
])("%s is %s whole units", (text, units) => {
  expect(Quantity.parse(text).units).toBe(units);
});

test.each([
  "",
  "1GB",
  "1gi",
  "1K",
  "Mi",
  ".",
  "1 Mi",
  "1e",
  "1e3Mi",
  "1.2.3",
  "0x10",
  "NaN",
  "1e999",
  "9".repeat(200),
])("%j is refused", (text) => expect(() => Quantity.parse(text)).toThrow(QuantityError));

const suffix = fc.constantFrom("", "n", "u", "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "e3", "e-5");
const quantity = fc
  .tuple(fc.integer({ min: -99_999, max: 99_999 }), fc.nat(999), suffix)
  .map(([whole, fraction, unit]) => Quantity.parse(`${whole}.${fraction}${unit}`));

test("printing keeps the value", () => {
  fc.assert(
    fc.property(quantity, (a) => Quantity.parse(String(a)).compare(a) === 0),
    { seed: 1, numRuns: 2000 },
  );
});

test("subtracting undoes adding", () => {
  fc.assert(
    fc.property(quantity, quantity, (a, b) => a.plus(b).minus(b).compare(a) === 0),
    { seed: 1 },
  );
});

test("ResourceQuantities add up each resource, rounding up", () => {
  const sum = ResourceQuantities.from({ cpu: "0.0001", memory: "1Gi" }).plus(
    ResourceQuantities.from({ cpu: 1, memory: "512Mi", "example.com/gpu": "2" }),
  );
  expect([sum.cpuMillis, sum.memoryBytes]).toEqual([1001, 1.5 * 2 ** 30]);
  expect(sum.toResourceList()).toEqual({ cpu: "1001m", memory: "1536Mi", "example.com/gpu": "2" });
});
