import { CronJobs, isConditionTrue, Jobs, timestamp } from "@reddwarf/core";
import { runs } from "./objects";

const YEAR_MS = 366 * 86_400_000;

const job = (spec = {}, { runTime = "0s", exitCode = 0 } = {}) => ({
  spec: {
    template: {
      metadata: {
        annotations: {
          "reddwarf.io/simulated-run-time": runTime,
          "reddwarf.io/simulated-exit-code": String(exitCode),
        },
      },
      spec: { containers: [{ name: "main", image: "v1" }], restartPolicy: "Never" },
    },
    ...spec,
  },
});
const FOREVER = { runTime: "forever" };
const is =
  (type) =>
  ({ Job }) =>
    expect(Job.map(({ status }) => isConditionTrue(status.conditions, type))).toEqual([true]);

export function jobs({ create, patch, agree }) {
  const failOn3 = { rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [3] } }] };

  test.each([
    ["completes in parallel", job({ completions: 3, parallelism: 2 }), "Complete"],
    ["completes its indexes", job({ completions: 3, parallelism: 2, completionMode: "Indexed" }), "Complete"],
    ["passes its back-off limit", job({ backoffLimit: 0 }, { exitCode: 1 }), "Failed"],
    ["fails by its policy", job({ podFailurePolicy: failOn3 }, { exitCode: 3 }), "Failed"],
    [
      "fails each index",
      job({ completions: 2, completionMode: "Indexed", backoffLimitPerIndex: 0 }, { exitCode: 1 }),
      "Failed",
    ],
  ])("%s", async (_name, content, ending) => {
    await create(Jobs, "work", content);
    await agree(is(ending));
  });

  test("is resumed, suspended, and passes its deadline", async () => {
    const change = (spec) => patch(Jobs, "work", { spec });
    await create(Jobs, "work", job({ parallelism: 2, suspend: true }, FOREVER));
    await agree(is("Suspended"));
    await change({ suspend: false });
    await agree(runs("v1", "v1"));
    await change({ suspend: true });
    await agree(runs());
    await change({ suspend: false });
    await agree(runs("v1", "v1"));
    await change({ activeDeadlineSeconds: 1 });
    await agree(is("Failed"));
  });

  test("expires", async () => {
    await create(Jobs, "work", job({ ttlSecondsAfterFinished: 0 }));
    await agree(({ Job, Pod }) => expect([Job, Pod]).toEqual([[], []]));
  });
}

export function cronJobs({ create, patch, agree }) {
  test.each([
    ["runs", job({}, FOREVER), runs("v1")],
    ["finishes", job(), is("Complete")],
  ])("makes up its last missed run, which %s", async (_name, jobTemplate, expectation) => {
    await create(CronJobs, "yearly", {
      spec: { schedule: "0 0 1 1 *", timeZone: "Asia/Tokyo", suspend: true, jobTemplate },
    });
    await patch(
      CronJobs,
      "yearly",
      { status: { lastScheduleTime: timestamp(Date.now() - 3 * YEAR_MS) } },
      "status",
    );
    await patch(CronJobs, "yearly", { spec: { suspend: false } });
    await agree(expectation);
  });
}
