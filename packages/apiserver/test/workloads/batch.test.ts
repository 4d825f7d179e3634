import { cronJobKind } from "../../src/kinds/batch/cron-job";
import { jobKind } from "../../src/kinds/batch/job";
import { checkSchedule, checkTimeZone } from "../../src/kinds/batch/schedule";
import { statusPart } from "../../src/rest/update";
import { aTemplate, causesOf, cellsOf, create, update } from "./fixture";

const template = aTemplate({ restartPolicy: "Never" });
const createJob = (spec) => create(jobKind, { spec: { template, ...spec } });
const indexed = { completionMode: "Indexed", completions: 3, parallelism: 3 };

describe("a Job", () => {
  test("selects its own pods, and takes their labels", async () => {
    const { metadata, spec } = await createJob();
    expect(spec).toMatchObject({ completions: 1, parallelism: 1, backoffLimit: 6, suspend: false });
    expect(spec.selector).toEqual({ matchLabels: { "batch.kubernetes.io/controller-uid": metadata.uid } });
    expect(spec.template.metadata.labels).toMatchObject({ ...spec.selector.matchLabels, "job-name": "web" });
    expect(metadata.labels).toEqual(spec.template.metadata.labels);
  });

  const failing = (rule) => ({ podFailurePolicy: { rules: [{ action: "FailJob", ...rule }] } });
  test.each([
    [{ template: aTemplate() }, "Required template.spec.restartPolicy"],
    [{ selector: { matchLabels: { app: "web" } } }, "Invalid selector"],
    [{ backoffLimit: -1 }, "Invalid backoffLimit"],
    [{ managedBy: "queue" }, "Invalid managedBy"],
    [{ backoffLimitPerIndex: 1 }, "Invalid backoffLimitPerIndex"],
    [{ ...indexed, completions: undefined }, "Required completions"],
    [
      { ...indexed, successPolicy: { rules: [{ succeededIndexes: "1-3" }] } },
      "Invalid successPolicy.rules[0].succeededIndexes",
    ],
    [
      { ...indexed, successPolicy: { rules: [{ succeededIndexes: "1", succeededCount: 2 }] } },
      "Invalid successPolicy.rules[0].succeededCount",
    ],
    [failing({}), "Invalid podFailurePolicy.rules[0]"],
    [
      failing({ onExitCodes: { operator: "In", values: [2, 1] } }),
      "Invalid podFailurePolicy.rules[0].onExitCodes.values",
    ],
  ])("cannot have %j", async (spec, cause) => {
    expect(await causesOf(createJob(spec))).toEqual([cause.replace(" ", " spec.")]);
  });

  const steer = ({ spec }) => (spec.template.spec.nodeSelector = { a: "b" });
  test.each([
    ["its parallelism", {}, ({ spec }) => spec.parallelism++, []],
    ["its completions", {}, ({ spec }) => spec.completions++, ["Invalid spec.completions"]],
    ["its indexes", indexed, ({ spec }) => (spec.completions = spec.parallelism = 5), []],
    ["where it runs", {}, steer, ["Invalid spec.template"]],
    ["where it will run, while suspended", { suspend: true }, steer, []],
  ])("changes %s", async (_, spec, change, causes) => {
    expect(await causesOf(update(jobKind, await createJob(spec), change))).toEqual(causes);
  });

  const conditions = (...types) => types.map((type) => ({ type, status: "True" }));
  const complete = {
    startTime: "2030-01-01T00:00:00Z",
    completionTime: "2030-01-01T00:05:00Z",
    succeeded: 3,
    conditions: conditions("SuccessCriteriaMet", "Complete"),
  };
  test.each([
    [{}, complete, []],
    [{}, { ...complete, active: 1 }, ["Invalid status.active"]],
    [{}, { ...complete, completionTime: undefined }, ["Required status.completionTime"]],
    [{}, { ...complete, conditions: conditions("Complete") }, ["Invalid status.conditions"]],
    [{}, { completedIndexes: "2,0" }, ["Invalid status.completedIndexes"]],
    [{}, { completedIndexes: "0-2", failedIndexes: "1" }, ["Invalid status.failedIndexes"]],
    [{ failed: 1 }, {}, ["Invalid status.failed"]],
    [{ conditions: conditions("FailureTarget") }, {}, ["Invalid status.conditions"]],
  ])("goes from the status %j to %j", async (before, after, causes) => {
    const old = { ...(await createJob({ ...indexed, backoffLimitPerIndex: 1 })), status: before };
    const write = update(jobKind, old, (draft) => (draft.status = after), statusPart(jobKind));
    expect(await causesOf(write)).toEqual(causes);
  });

  test("shows how it ended", async () => {
    expect(cellsOf(jobKind, { ...(await createJob(indexed)), status: complete })).toMatchObject({
      Status: "Complete",
      Completions: "3/3",
      Duration: "5m",
    });
  });
});

describe("a CronJob", () => {
  const createCronJob = (spec, metadata) =>
    create(cronJobKind, {
      metadata,
      spec: { schedule: "@daily", jobTemplate: { spec: { template } }, ...spec },
    });

  test("leaves the defaults of its Jobs to them", async () => {
    const { spec } = await createCronJob();
    expect(spec).toMatchObject({ concurrencyPolicy: "Allow", successfulJobsHistoryLimit: 3 });
    expect(Object.keys(spec.jobTemplate.spec)).toEqual(["template"]);
  });

  test("names each wrong field", async () => {
    const spec = { schedule: "soon", timeZone: "Mars", jobTemplate: { spec: { template, selector: {} } } };
    expect(await causesOf(createCronJob(spec, { name: "a".repeat(53) }))).toEqual([
      "Invalid metadata.name",
      "Invalid spec.jobTemplate.spec.selector",
      "Invalid spec.schedule",
      "Invalid spec.timeZone",
    ]);
  });

  test.each(["* * * * *", "*/5 1-3,7 ? JAN-mar Sun", "1/2 * * * *", " 1 1 1 1 1 ", "@daily", "@every 1h30m"])(
    "takes the schedule %j",
    (schedule) => expect(checkSchedule(schedule)).toBeUndefined(),
  );

  test.each([
    ["* * * * * *", "5 fields"],
    ["60 * * * *", "minute"],
    ["*/0 * * * *", "minute"],
    ["* 5-1 * * *", "hour"],
    ["0 0 L * *", "day of the month"],
    ["* * * * 7", "day of the week"],
    ["@reboot", "@yearly"],
    ["@every 1d", "@every"],
    ["TZ=UTC * * * * *", "timeZone"],
  ])("refuses the schedule %j", (schedule, hint) => expect(checkSchedule(schedule)).toContain(hint));

  test.each([
    ["UTC", true],
    ["Asia/Kolkata", true],
    ["America/Port-au-Prince", true],
    ["Etc/GMT+5", true],
    ["Europe/LISBON", false],
    ["Local", false],
    ["PST", false],
    ["+01:00", false],
  ])("knows the time zone %s: %s", (name, isKnown) => expect(!checkTimeZone(name)).toBe(isKnown));
});
