import { parseSchedule, timestamp } from "@reddwarf/core";
import fc from "fast-check";
import { beyondHistory, plan } from "../src/cron-job/plan";
import { SCHEDULED_AT, statusOf } from "../src/cron-job/status";
import { timestampIn, timetableOf } from "../src/cron-job/timetable";
import { metadataOf, NOW_MS, secondsAgo } from "./support/objects";

test.each([
  ["5/25 * * * *", "UTC", "2025-01-01T00:05", ["2025-01-01T00:30", "2025-01-01T00:55", "2025-01-01T01:05"]],
  ["0 0 13 * FRI", "UTC", "2025-01-09T00:00", ["2025-01-10T00:00", "2025-01-13T00:00"]],
  ["0 0 ? * fri", "UTC", "2025-01-09T00:00", ["2025-01-10T00:00", "2025-01-17T00:00"]],
  ["0 0 */10 * fri", "UTC", "2025-01-09T00:00", ["2025-01-10T00:00", "2025-01-11T00:00"]],
  ["0 0 29 2 *", "UTC", "2096-02-29T00:00", ["2104-02-29T00:00"]],
  ["@daily", "Asia/Kathmandu", "2025-01-01T00:00", ["2025-01-01T18:15"]],
  ["30 2 * * *", "America/New_York", "2025-03-08T00:00", ["2025-03-08T07:30", "2025-03-10T06:30"]],
  [
    "30 1 * * *",
    "America/New_York",
    "2025-11-02T00:00",
    ["2025-11-02T05:30", "2025-11-02T06:30", "2025-11-03T06:30"],
  ],
  ["@every 1h30m", "UTC", "2025-01-01T00:07", ["2025-01-01T01:37", "2025-01-01T03:07"]],
])("%s in %s after %s", (line, zone, from, runs) => {
  let atMs = Date.parse(`${from}Z`);
  const timetable = timetableOf(parseSchedule(line), zone, atMs);
  expect(runs.map(() => timestamp((atMs = timetable.after(atMs))).slice(0, 16))).toEqual(runs);
});

test.each([
  ["Europe/Lisbon", "2025-03-30"],
  ["America/Santiago", "2025-04-06"],
  ["America/Santiago", "2025-09-07"],
  ["Australia/Lord_Howe", "2025-04-05"],
])("the runs in %s around %s are the moments at which its clocks match", (timeZone, date) => {
  const clock = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short" });
  const moments = Array.from({ length: 480 }, (_, index) => Date.parse(date) + (index - 192) * 1_800_000);
  const shown = moments.map((atMs) => clock.format(atMs));
  const hours = fc.uniqueArray(fc.constantFrom("23", "00", "01", "02", "03"), { minLength: 1 });
  const property = fc.property(hours, fc.integer({ min: 160, max: 240 }), (picked, index) => {
    const runs = moments.filter((_, at) => picked.some((hour) => shown[at] === `${hour}:30`));
    const timetable = timetableOf(parseSchedule(`30 ${picked.join()} * * *`), timeZone, 0);
    expect(timetable.after(moments[index])).toBe(runs.find((atMs) => atMs > moments[index]));
    expect(timetable.upTo(moments[index])).toBe(runs.findLast((atMs) => atMs <= moments[index]));
  });
  fc.assert(property, { seed: 1 });
});

const aCronJob = (spec, lastAgo = 3660) => ({
  metadata: metadataOf("tick"),
  spec: { schedule: "59 * * * *", timeZone: "UTC", jobTemplate: { spec: {} }, ...spec },
  status: { lastScheduleTime: secondsAgo(lastAgo) },
});
const aRun = (name, ago, end) => ({
  metadata: metadataOf(name, { annotations: { [SCHEDULED_AT]: secondsAgo(ago) } }),
  status: {
    startTime: secondsAgo(ago),
    completionTime: end === "Complete" ? secondsAgo(ago - 1) : undefined,
    conditions: end && [{ type: end, status: "True" }],
  },
});
const byHand = { metadata: metadataOf("by-hand"), status: {} };

test.each([
  ["starts a run that is due", aCronJob(), [aRun("a", 3660)], "start 11:59"],
  ["starts it once", aCronJob({}, 60), [], ""],
  ["also if the status missed it", aCronJob(), [aRun("a", 60)], ""],
  ["makes the last of millions", aCronJob({ schedule: "* * * * *" }, 1e9), [], "start 12:00, MissSchedule"],
  ["starts at its deadline", aCronJob({ startingDeadlineSeconds: 60 }), [], "start 11:59"],
  ["drops a later run", aCronJob({ startingDeadlineSeconds: 59 }), [], "MissSchedule"],
  ["waits under Forbid", aCronJob({ concurrencyPolicy: "Forbid" }), [aRun("a", 3660)], "JobAlreadyActive"],
  [
    "waits for no ended or manual Job",
    aCronJob({ concurrencyPolicy: "Forbid" }),
    [aRun("a", 3660, "Failed"), byHand],
    "start 11:59",
  ],
  [
    "replaces",
    aCronJob({ concurrencyPolicy: "Replace" }),
    [aRun("a", 3660), byHand],
    "delete a, start 11:59",
  ],
  ["rests while suspended", aCronJob({ suspend: true }), [], ""],
  ["tells of a date that never comes", aCronJob({ schedule: "0 0 30 2 *" }), [], "InvalidSchedule"],
  ["tells of an empty field", aCronJob({ schedule: ", * * * *" }), [], "InvalidSchedule"],
  ["tells of a bad line", aCronJob({ schedule: "soon" }), [], "UnparseableSchedule"],
  ["tells of an unknown zone", aCronJob({ timeZone: "Mars/Olympus" }), [], "UnknownTimeZone"],
])("a CronJob %s", (_name, cronJob, owned, want) => {
  const { start, note } = plan(cronJob, owned, NOW_MS);
  const deletes = start?.replace.map(({ metadata }) => `delete ${metadata.name}`) ?? [];
  const steps = [...deletes, start && `start ${timestamp(start.dueMs).slice(11, 16)}`, note?.reason];
  expect(steps.filter(Boolean).join(", ")).toBe(want);
});

test("a CronJob keeps its newest Jobs, and lists those that run", () => {
  const cronJob = aCronJob({ successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: 0 });
  const owned = [
    aRun("a", 30, "Complete"),
    aRun("b", 40, "Complete"),
    aRun("c", 20, "Failed"),
    aRun("d", 10),
  ];
  expect(beyondHistory(cronJob, owned).map(({ metadata }) => metadata.name)).toEqual(["b", "c"]);
  expect(statusOf(cronJob, owned)).toMatchObject({
    active: [{ name: "d" }],
    lastScheduleTime: secondsAgo(10),
    lastSuccessfulTime: secondsAgo(29),
  });
});

test.each([
  [undefined, "2025-01-01T02:00:00Z"],
  ["Asia/Kolkata", "2025-01-01T07:30:00+05:30"],
  ["America/New_York", "2024-12-31T21:00:00-05:00"],
])("a run's time is written as the clocks of %s show it", (timeZone, expected) => {
  expect(timestampIn(timeZone, Date.parse("2025-01-01T02:00:00Z"))).toBe(expected);
});
