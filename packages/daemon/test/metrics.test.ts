import { Metrics } from "../src";

const samplesOf = async (metrics) =>
  (await metrics.render()).text.split("\n").filter((line) => /^\w/.test(line));

test("a histogram's buckets add up, and a bound belongs to its own", async () => {
  const metrics = new Metrics();
  for (const value of [1, 2, 9]) metrics.histogram("took", "Time.", [1, 5], { verb: "get" })(value);
  expect(await samplesOf(metrics)).toEqual([
    'took_bucket{verb="get",le="1"} 1',
    'took_bucket{verb="get",le="5"} 2',
    'took_bucket{verb="get",le="+Inf"} 3',
    'took_sum{verb="get"} 12',
    'took_count{verb="get"} 3',
  ]);
});

test("a name is shared by labels, a gauge replaces its namesake, and a counter goes on", async () => {
  const metrics = new Metrics();
  for (const [value, lease] of [
    [1, "a"],
    [2, 'b"\n'],
    [3, "a"],
  ]) {
    metrics.gauge("leads", "Who.", () => value, { lease });
    metrics.counter("terms_total", "Terms.")();
  }
  expect(await samplesOf(metrics)).toEqual([
    'leads{lease="a"} 3',
    'leads{lease="b\\"\\n"} 2',
    "terms_total 3",
  ]);
});
