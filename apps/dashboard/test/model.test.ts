import fc from "fast-check";
import { formatBytes, formatCpu, formatSpan } from "../src/model/format";
import { formatRoute, parseRoute } from "../src/model/route";
import { TimeScale } from "../src/model/time-scale";
import { visibleRange } from "../src/model/visible-range";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 1 });

test.each([
  [formatSpan, 119_000, "119s"],
  [formatSpan, 47 * 3_600_000, "47h"],
  [formatSpan, -5, "0s"],
  [formatCpu, 250, "250m"],
  [formatCpu, 1000, "1 core"],
  [formatBytes, 0, "0 B"],
  [formatBytes, 1536 * 2 ** 20, "1.5 GiB"],
])("%p of %d is %s", (format, value, text) => {
  expect(format(value)).toBe(text);
});

test("any text survives the address bar", () => {
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  check(fc.record({ filter: text, show: text }), (parts) => {
    expect(parseRoute(formatRoute({ page: "kinds/pods", ...parts }))).toEqual({
      page: "kinds/pods",
      ...parts,
    });
  });
});

test("the slider finds a time where it has put it", () => {
  const weekMs = 7 * 86_400_000;
  const scale = new TimeScale(0, weekMs);
  check(fc.nat(weekMs), (timeMs) => {
    expect(Math.abs(scale.timeAt(scale.shareOf(timeMs)) - timeMs)).toBe(0);
  });
});

test("the rows that are drawn and the space for the others add up, and cover the window", () => {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  check(fc.array(fc.integer({ min: 1, max: 50 })), fc.nat(300), fc.nat(100), (heights, fromPx, windowPx) => {
    const { first, end, beforePx, afterPx } = visibleRange(heights, fromPx, fromPx + windowPx + 1);
    const drawnPx = sum(heights.slice(first, end));
    expect(beforePx + drawnPx + afterPx).toBe(sum(heights));
    expect(beforePx).toBeLessThanOrEqual(fromPx);
    expect(beforePx + drawnPx).toBeGreaterThanOrEqual(Math.min(fromPx + windowPx + 1, sum(heights)));
  });
});
