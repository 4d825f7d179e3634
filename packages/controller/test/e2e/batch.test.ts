import { connect } from "@reddwarf/client";
import { CronJobs, Deployments, Events, HorizontalPodAutoscalers, Jobs, Pods } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { runJobs } from "../../src/job/controller";
import { useControlledCluster, workload } from "../support/controlled-cluster";

const it = useControlledCluster();
const SIMULATED = "simulated";
beforeAll(() => it.cluster.startAgent(SIMULATED));

function jobSpec({ runs = "0s", code = 0, ...spec } = {}) {
  const annotations = {
    "reddwarf.io/simulated-run-time": runs,
    "reddwarf.io/simulated-exit-code": `${code}`,
  };
  const containers = [{ name: "main", image: "work" }];
  const template = {
    metadata: { annotations },
    spec: { nodeName: SIMULATED, restartPolicy: "Never", containers },
  };
  return { template, ...spec };
}
const createJob = (spec) => it.create(Jobs, "work", { spec: jobSpec(spec) });
const untilEnded = (type) =>
  until(async () => {
    const { status } = await it.get(Jobs, "work");
    expect(status.conditions?.at(-1).type).toBe(type);
    return status;
  });
const untilEvents = (...reasons) =>
  until(async () =>
    expect((await it.list(Events)).map(({ reason }) => reason)).toEqual(expect.arrayContaining(reasons)),
  );

describe("a Job", () => {
  test("runs each index once, and lets go of its pods", async () => {
    await createJob({ completionMode: "Indexed", completions: 6, parallelism: 3 });
    const status = await untilEnded("Complete");
    expect(status).toMatchObject({ succeeded: 6, completedIndexes: "0-5", ready: 0, terminating: 0 });
    expect(status.conditions.map(({ type }) => type)).toEqual(["SuccessCriteriaMet", "Complete"]);
    const pods = await it.list(Pods);
    expect(pods.map(({ spec }) => spec.hostname)).toEqual([0, 1, 2, 3, 4, 5].map((n) => `work-${n}`));
    expect(pods.flatMap(({ metadata }) => metadata.finalizers ?? [])).toEqual([]);
    await untilEvents("SuccessfulCreate", "Completed");
  });

  test("counts exactly while its pods are deleted as they end and the controller is killed", async () => {
    const seen = new Set();
    await it.record(Pods, ({ object: { metadata, status } }) => {
      seen.add(metadata.uid);
      if (status.phase === "Succeeded" && !metadata.deletionTimestamp)
        it.client.delete(Pods, metadata).catch(() => undefined);
    });
    await createJob({ completions: 30, parallelism: 4 });
    await until(() => seen.size > 8);
    await it.controller.stop("SIGKILL");
    it.controller = await it.cluster.startDaemon("controller");
    expect(await untilEnded("Complete")).toMatchObject({ succeeded: 30 });
    await it.untilCount(Pods, 0);
    expect(seen.size).toBe(30);
  });

  test("fails by its podFailurePolicy, and goes when its time to live is up", async () => {
    const rules = [{ action: "FailJob", onExitCodes: { operator: "In", values: [42] } }];
    await createJob({ code: 42, podFailurePolicy: { rules } });
    expect(await untilEnded("Failed")).toMatchObject({ failed: 1 });
    await untilEvents("PodFailurePolicy");
    await it.client.patch(Jobs, it.ref("work"), { spec: { ttlSecondsAfterFinished: 0 } });
    await it.untilGone(Jobs, "work");
    await it.untilCount(Pods, 0);
  });

  test("is suspended and resumed without a failure, and then stopped at its deadline", async () => {
    const patch = (spec) => it.client.patch(Jobs, it.ref("work"), { spec });
    await createJob({ runs: "forever", parallelism: 2 });
    await it.untilMatches(Jobs, "work", { status: { active: 2, ready: 2 } });
    await patch({ suspend: true });
    await it.untilCount(Pods, 0);
    // So that resuming changes it, however fast this runs.
    const status = { startTime: "2001-01-01T00:00:00Z" };
    await it.client.patch(Jobs, it.ref("work"), { status }, { subresource: "status" });
    await patch({ suspend: false });
    await it.untilMatches(Jobs, "work", { status: { active: 2, ready: 2 } });
    await patch({ activeDeadlineSeconds: 1 });
    expect(await untilEnded("Failed")).toMatchObject({ failed: 2 });
    await untilEvents("Suspended", "Resumed", "DeadlineExceeded");
  });

  test.each(["Background", "Foreground", "Orphan"])("frees its pods when deleted: %s", async (policy) => {
    await createJob({ runs: "forever", parallelism: 2 });
    await it.untilCount(Pods, 2);
    await it.client.delete(Jobs, it.ref("work"), { propagationPolicy: policy });
    await it.untilGone(Jobs, "work");
    await until(async () =>
      expect((await it.list(Pods)).map(({ metadata }) => metadata.finalizers)).toEqual(
        policy === "Orphan" ? [undefined, undefined] : [],
      ),
    );
  });
});

describe("a CronJob", () => {
  const createCronJob = (spec) =>
    it.create(CronJobs, "tick", { spec: { jobTemplate: { spec: jobSpec() }, ...spec } });

  test("makes one Job for years of missed runs, and prunes it for one that is made by hand", async () => {
    const cronJob = await createCronJob({
      schedule: "@yearly",
      timeZone: "UTC",
      successfulJobsHistoryLimit: 1,
    });
    await it.client.updateStatus(CronJobs, {
      ...cronJob,
      status: { lastScheduleTime: "2001-01-01T00:00:00Z" },
    });
    const lastScheduleTime = `${new Date().getUTCFullYear()}-01-01T00:00:00Z`;
    await it.untilMatches(CronJobs, "tick", {
      status: { lastScheduleTime, lastSuccessfulTime: expect.any(String) },
    });
    const [job] = await it.untilCount(Jobs, 1);
    expect(job.metadata.name).toBe(`tick-${Date.parse(lastScheduleTime) / 60_000}`);
    await untilEvents("SuccessfulCreate", "MissSchedule");

    await it.kubectl("create", "job", "unscheduled", "--from=cronjob/tick");
    await it.untilGone(Jobs, job.metadata.name);
    await it.untilCount(Jobs, 1);
  });

  test("wakes for its next run", async () => {
    await createCronJob({ schedule: "@every 1s" });
    await untilEvents("SuccessfulCreate");
  });
});

describe("an autoscaler", () => {
  const createAutoscaler = (scaleTargetRef) =>
    it.create(HorizontalPodAutoscalers, "web", { spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 3 } });

  test("brings its target within bounds, and says that it has no figures", async () => {
    await it.create(Deployments, "web", workload(1));
    await createAutoscaler({ apiVersion: "apps/v1", kind: "Deployment", name: "web" });
    await it.untilMatches(Deployments, "web", { spec: { replicas: 2 }, status: { readyReplicas: 2 } });
    await it.client.patch(HorizontalPodAutoscalers, it.ref("web"), { spec: { maxReplicas: 4 } });
    const conditions = [{ status: "True" }, { type: "ScalingActive", status: "False" }];
    await it.untilMatches(HorizontalPodAutoscalers, "web", { status: { currentReplicas: 2, conditions } });
    await untilEvents("SuccessfulRescale", "FailedGetResourceMetric");
  });

  test.each(["Nothing", "Deployment"])("says that it can't find its %s", async (kind) => {
    await createAutoscaler({ apiVersion: "apps/v1", kind, name: "web" });
    const conditions = [{ type: "AbleToScale", status: "False", reason: "FailedGetScale" }];
    await it.untilMatches(HorizontalPodAutoscalers, "web", { status: { conditions } });
  });
});

test("a Job makes no pod too many while its controller's watches lag", async () => {
  await it.controller.stop();
  const stopping = new AbortController();
  const { logger } = it.context;
  const context = connect(it.cluster.config, {
    source: { component: "test" },
    logger,
    signal: stopping.signal,
  });
  const { transport } = context.client;
  const openSocket = transport.openSocket.bind(transport);
  let delayed = 0;
  transport.openSocket = (...args) => {
    const socket = openSocket(...args);
    const emit = socket.emit.bind(socket);
    socket.emit = (name, ...rest) =>
      name === "message" ? setTimeout(() => emit(name, ...rest) && delayed++, 50) : emit(name, ...rest);
    return socket;
  };
  const running = runJobs(context);
  try {
    await createJob({ completions: 8, parallelism: 4 });
    expect(await untilEnded("Complete")).toMatchObject({ succeeded: 8 });
    expect(await it.list(Pods)).toHaveLength(8);
    expect(delayed).toBeGreaterThan(0);
  } finally {
    stopping.abort();
    await running;
    it.controller = await it.cluster.startDaemon("controller");
  }
});
