import { Ipv4Range } from "../src";

test.each([
  ["10.88.0.0/16", "10.88.0.0/16"],
  ["10.88.3.9/22", "10.88.0.0/22"],
  ["255.255.255.255", "255.255.255.255/32"],
  ["200.1.1.1/0", "0.0.0.0/0"],
  ...["", "default", "10.88.0/16", "10.88.0.256", "10.088.0.0/16", "10.0.0.0/33", "10.0.0.0/", "::/0"].map(
    (text) => [text, undefined],
  ),
])("%j is the range %s", (text, expected) => {
  expect(Ipv4Range.parse(text)?.toString()).toBe(expected);
});

test.each([
  ["10.0.0.0/24", "10.0.0.255", true],
  ["10.0.0.0/24", "10.0.1.0/24", false],
  ["10.0.1.0/24", "10.0.0.0/8", true],
])("%s overlaps %s: %s", (one, other, expected) => {
  const [a, b] = [one, other].map((text) => Ipv4Range.parse(text));
  expect([a.overlaps(b), b.overlaps(a)]).toEqual([expected, expected]);
});
