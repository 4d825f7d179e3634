import {
  ClusterRoles,
  ConfigMaps,
  Deployments,
  Events,
  findCondition,
  Nodes,
  PodDisruptionBudgets,
  Pods,
  Secrets,
  ServiceAccounts,
} from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { NODE, podOf, useControlledCluster, workload } from "../support/controlled-cluster";

const api = useControlledCluster(["--node-monitor-grace-period", "1h", "--event-ttl", "1s"]);
const { create, get, list, untilGone, untilMatches } = api;

const aBudget = (spec, name = "budget") =>
  create(PodDisruptionBudgets, name, { spec: { selector: { matchLabels: { app: "web" } }, ...spec } });
const untilBudget = (status) => untilMatches(PodDisruptionBudgets, "budget", { status });
const evict = (name, deleteOptions) =>
  api.cluster.request("POST", `/api/v1/namespaces/${api.namespace}/pods/${name}/eviction`, {
    body: { apiVersion: "policy/v1", kind: "Eviction", metadata: { name }, deleteOptions },
  });

describe("eviction", () => {
  test("many at once take no more than the budget allows", async () => {
    const names = Array.from({ length: 12 }, (_, index) => `pod-${index}`);
    await Promise.all(names.map((name) => create(Pods, name, podOf("lingering"))));
    await aBudget({ minAvailable: 9 });
    await untilBudget({ currentHealthy: 12, disruptionsAllowed: 3 });
    const answers = await Promise.all(names.map((name) => evict(name)));
    expect(answers.map(({ code }) => code).sort()).toEqual([...Array(3).fill(201), ...Array(9).fill(429)]);
    expect(answers.find(({ code }) => code === 429).body).toMatchObject({
      reason: "TooManyRequests",
      details: { causes: [{ reason: "DisruptionBudget" }] },
    });
    const evicted = (await list(Pods)).filter(({ metadata }) => metadata.deletionTimestamp);
    expect(evicted.map(({ status }) => findCondition(status.conditions, "DisruptionTarget").reason)).toEqual(
      Array(3).fill("EvictionByEvictionAPI"),
    );
    await untilBudget({ currentHealthy: 9, disruptionsAllowed: 0 });
    await until(async () =>
      expect((await get(PodDisruptionBudgets, "budget")).status.disruptedPods).toBeUndefined(),
    );
  });

  test("a dry run, a refused delete and an unready pod cost the budget nothing", async () => {
    await Promise.all([
      create(Pods, "a", podOf()),
      create(Pods, "b", podOf()),
      create(Pods, "sick", podOf("broken")),
    ]);
    await aBudget({ minAvailable: 1 });
    await untilBudget({ disruptionsAllowed: 1 });
    expect((await evict("a", { dryRun: ["All"] })).code).toBe(201);
    expect((await evict("a", { preconditions: { uid: "other" } })).code).toBe(409);
    expect((await evict("a", { propagationPolicy: "Sideways" })).code).toBe(422);
    expect((await evict("missing")).code).toBe(404);
    expect((await evict("sick")).code).toBe(201);
    expect([(await evict("b")).code, (await evict("a")).code]).toEqual([201, 429]);
  });

  test("an unready pod of a budget that is not met goes only if the budget says so, and two budgets refuse", async () => {
    await create(Pods, "sick", podOf("broken"));
    await untilMatches(Pods, "sick", { status: { phase: "Running" } });
    const { metadata } = await aBudget({ minAvailable: 1 });
    expect((await evict("sick")).code).toBe(429);
    await aBudget({ minAvailable: 0 }, "second");
    expect((await evict("sick")).code).toBe(500);
    await api.client.delete(PodDisruptionBudgets, api.ref("second"));
    await api.client.patch(PodDisruptionBudgets, metadata, {
      spec: { unhealthyPodEvictionPolicy: "AlwaysAllow" },
    });
    expect((await evict("sick")).code).toBe(201);
  });

  test("a budget whose workload has no scale allows nothing, and says why", async () => {
    const ownerReferences = [
      { apiVersion: "example.com/v1", kind: "Widget", name: "w", uid: "w", controller: true },
    ];
    await create(Pods, "a", { ...podOf(), metadata: { labels: { app: "web" }, ownerReferences } });
    await aBudget({ maxUnavailable: 1 });
    await untilBudget({
      disruptionsAllowed: 0,
      conditions: [{ reason: "SyncFailed", message: expect.stringContaining('Widget "w"') }],
    });
  });
});

describeWith(["kubectl"], "kubectl drain", () => {
  test("waits for a budget, and goes on once a replacement is ready", async () => {
    const node = `${NODE}-drained`;
    await api.client.create(Nodes, { metadata: { name: node } });
    await create(Deployments, "web", workload(2, { template: podOf("v1", { nodeName: undefined }) }));
    const bind = ({ metadata: { name } }, target) =>
      api.cluster.request("POST", `/api/v1/namespaces/${api.namespace}/pods/${name}/binding`, {
        body: { metadata: { name }, target: { name: target } },
      });
    for (const pod of await api.untilCount(Pods, 2)) await bind(pod, node);
    await aBudget({ maxUnavailable: 1 });
    await untilBudget({ expectedPods: 2, disruptionsAllowed: 1 });

    const drain = api.cluster.spawn(api.cluster.kubectlCommand("drain", node));
    await drain.printed(/would violate the pod's disruption budget/);
    await bind(await until(async () => (await list(Pods)).find(({ spec }) => !spec.nodeName) ?? false), NODE);
    expect(await drain.finished).toMatchObject({ code: 0, stdout: expect.stringContaining("drained\n") });
    expect((await list(Pods)).map(({ spec }) => spec.nodeName)).not.toContain(node);
  });
});

test("an Event expires", async () => {
  await create(Events, "brief", { involvedObject: { kind: "Pod", ...api.ref("a") } });
  await untilGone(Events, "brief");
});

test("a namespace's default ServiceAccount and root CA come back when they are deleted or changed", async () => {
  const published = { data: { "ca.crt": api.cluster.config.ca } };
  await untilMatches(ConfigMaps, "kube-root-ca.crt", published);
  await api.client.patch(ConfigMaps, api.ref("kube-root-ca.crt"), { data: { "ca.crt": "other" } });
  await api.client.delete(ServiceAccounts, api.ref("default"));
  await untilMatches(ConfigMaps, "kube-root-ca.crt", published);
  await untilMatches(ServiceAccounts, "default", {});
});

test("a ClusterRole's rules reach view, edit and admin, and leave with it", async () => {
  const rule = { apiGroups: ["example.com"], resources: ["widgets"], verbs: ["get"] };
  const labels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
  const rulesOf = async (name) => (await get(ClusterRoles, name)).rules;
  await api.client.create(ClusterRoles, { metadata: { name: "widgets", labels }, rules: [rule] });
  for (const name of ["view", "edit", "admin"])
    await until(async () => expect(await rulesOf(name)).toContainEqual(rule));
  await api.client.delete(ClusterRoles, { name: "widgets" });
  await until(async () => expect(await rulesOf("admin")).not.toContainEqual(rule));
});

test("a token Secret gets a token once its ServiceAccount exists, and both end with that", async () => {
  const annotations = { "kubernetes.io/service-account.name": "robot" };
  await create(Secrets, "token", { metadata: { annotations }, type: "kubernetes.io/service-account-token" });
  await create(ServiceAccounts, "robot");
  const data = await until(async () => (await get(Secrets, "token")).data ?? false);
  const [token, namespace, ca] = [data.token, data.namespace, data["ca.crt"]].map((value) => atob(value));
  const whoami = () =>
    api.cluster.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {
      body: {},
      as: { token, ca },
    });
  expect((await whoami()).body.status.userInfo.username).toBe(`system:serviceaccount:${namespace}:robot`);
  await api.client.delete(ServiceAccounts, api.ref("robot"));
  await untilGone(Secrets, "token");
  expect((await whoami()).code).toBe(401);
});
