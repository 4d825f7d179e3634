import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Deployments, LimitRanges, Nodes, Pods, ResourceQuotas, ServiceAccounts } from "@reddwarf/core";
import { freePort, run, TestCluster } from "@reddwarf/testing";
import { stringify } from "yaml";
import { render, styled } from "../src/client-commands/terminal";
import { podLines } from "../src/why/text";
import { reddwarf } from "./fixture";

let cluster;
const allocatable = { cpu: "2", memory: "4Gi", pods: "10" };
const container = (cpu) => ({ name: "main", image: "app", resources: { requests: cpu && { cpu } } });
const podSpec = (cpu, fields) => ({ containers: [container(cpu)], ...fields });
const object = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
const templateOf = (name, spec) => ({ metadata: { labels: { app: name } }, spec });
const workload = (kind, name, spec, fields) =>
  object("apps/v1", kind, name, {
    spec: { selector: { matchLabels: { app: name } }, template: templateOf(name, spec), ...fields },
  });
const yamlOf = (...documents) =>
  documents.map((each) => stringify(each, { aliasDuplicateObjects: false })).join("---\n");

const why = (args, stdin, kubeconfig = cluster.kubeconfig) =>
  run(reddwarf("why", ...args), { stdin, env: { ...process.env, KUBECONFIG: kubeconfig } });
const workloadsIn = ({ stdout, stderr }) => (stdout ? JSON.parse(stdout).workloads : stderr);
const revision = async () => (await cluster.client.list(Pods)).metadata.resourceVersion;

function kubeconfigFor(name, { server = cluster.config.server, token }) {
  const path = join(cluster.directory, name);
  const kubeconfig = {
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server, "certificate-authority": "ca.crt" } }],
    users: [{ name, user: { token } }],
  };
  writeFileSync(path, JSON.stringify(kubeconfig));
  return path;
}

beforeAll(async () => {
  cluster = await TestCluster.start();
  const { client } = cluster;
  for (const name of ["a", "b"]) {
    const status = { allocatable, conditions: [{ type: "Ready", status: "True" }] };
    await client.create(Nodes, { metadata: { name, labels: { "kubernetes.io/hostname": name } }, status });
    await client.patch(Nodes, { name }, { spec: { taints: null } });
  }
  const inDefault = (name) => ({ metadata: { namespace: "default", name } });
  await client.create(Pods, { ...inDefault("running"), spec: podSpec("1500m", { nodeName: "a" }) });
  await client.create(Pods, { ...inDefault("large"), spec: podSpec("3") });
});
afterAll(() => cluster.stop());

test("a pod that waits, and one that is bound", async () => {
  const [large, running] = await Promise.all([why(["pod/large"]), why(["running", "-o", "yaml"])]);
  expect(large.code).toBe(1);
  expect(large.stdout).toMatch(/^a +NodeResourcesFit +cpu: needs 3, has 500m left, 2500m short$/m);
  expect(large.stdout).toContain("on b: lower the cpu request of main to 2\n");
  expect(running).toMatchObject({ code: 0, stdout: expect.stringContaining("outcome: bound") });
});

test("every kind of workload is counted, and the cluster's revision stays", async () => {
  const storage = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const onNode = (name) => [
    { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [name] }] },
  ];
  const once = podSpec(undefined, { restartPolicy: "Never" });
  const job = { spec: { parallelism: 5, completions: 2, template: { spec: once } } };
  const file = yamlOf(
    workload("DaemonSet", "agent", podSpec("600m")),
    workload("Deployment", "web", podSpec("400m"), { replicas: 6 }),
    workload("StatefulSet", "db", podSpec(), {
      replicas: 2,
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: { ...storage, storageClassName: "local" } }],
    }),
    workload(
      "ReplicaSet",
      "plain",
      podSpec(undefined, { serviceAccountName: "own", priorityClassName: "low" }),
    ),
    object("v1", "ReplicationController", "old", { spec: { template: templateOf("old", podSpec()) } }),
    object("batch/v1", "Job", "now", job),
    object("batch/v1", "CronJob", "later", { spec: { schedule: "@daily", jobTemplate: job } }),
    object("v1", "Pod", "reader", {
      spec: podSpec(undefined, { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "shared" } }] }),
    }),
    object("v1", "PersistentVolumeClaim", "shared", { spec: { ...storage, storageClassName: "network" } }),
    object("v1", "ServiceAccount", "own"),
    object("scheduling.k8s.io/v1", "PriorityClass", "low", { value: -1 }),
    object("storage.k8s.io/v1", "StorageClass", "network", { provisioner: "example.com/disks" }),
    object("storage.k8s.io/v1", "StorageClass", "local", {
      provisioner: "kubernetes.io/no-provisioner",
      volumeBindingMode: "WaitForFirstConsumer",
    }),
    object("v1", "PersistentVolume", "disk", {
      spec: {
        ...{ accessModes: storage.accessModes, capacity: { storage: "1Gi" }, storageClassName: "local" },
        ...{ local: { path: "/disk" }, nodeAffinity: { required: { nodeSelectorTerms: onNode("b") } } },
      },
    }),
  );
  const before = await revision();
  const answer = await why(["-f", "-", "-o", "json"], `\ufeff${file.replaceAll("\n", "\r\n")}`);
  expect(await revision()).toBe(before);
  expect(answer).toMatchObject({ code: 1, stderr: "" });
  const [agent, , db] = workloadsIn(answer);
  expect(workloadsIn(answer).map(({ name, fitting, replicas }) => `${name} ${fitting}/${replicas}`)).toEqual(
    "agent 1/2,web 4/6,db 1/2,plain 1/1,old 1/1,now 2/2,later 2/2,reader 1/1".split(","),
  );
  expect(agent.pod.remedies.map(({ node }) => node)).not.toContain("b");
  expect(db.placements).toEqual([{ node: "b", pods: 1 }]);
  expect(db.pod.nodes[0].refusals[0].detail).toContain("data-db-1");
});

test("admission has its say, and a workload takes the place of its own pods", async () => {
  const { client } = cluster;
  const [limited, full] = [await cluster.createNamespace(), await cluster.createNamespace()];
  const limits = [{ type: "Container", defaultRequest: { cpu: "1" } }];
  await client.create(LimitRanges, { metadata: { namespace: limited, name: "cpu" }, spec: { limits } });
  const hard = { pods: "0" };
  const quota = await client.create(ResourceQuotas, {
    metadata: { namespace: full, name: "none" },
    spec: { hard },
  });
  await client.updateStatus(ResourceQuotas, { ...quota, status: { hard, used: hard } });
  const web = workload("Deployment", "web", podSpec(), { replicas: 3 });
  const applied = await client.create(Deployments, { ...web, metadata: { namespace: limited, name: "web" } });
  const owner = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web-1", uid: "1", controller: true };
  const metadata = {
    namespace: limited,
    name: "web-1-a",
    labels: { "pod-template-hash": "1" },
    ownerReferences: [owner],
  };
  await client.create(Pods, { metadata, spec: podSpec(undefined, { nodeName: "b" }) });

  const [again, refused] = await Promise.all([
    why(["-f", "-", "-o", "json"], JSON.stringify(applied)),
    why(["-f", "-", "-n", full], yamlOf(web)),
  ]);
  await client.delete(Pods, metadata, { gracePeriodSeconds: 0 });
  expect(workloadsIn(again)).toMatchObject([
    { fitting: 2, assumptions: [expect.stringContaining("1 pod(s)")] },
  ]);
  expect(refused).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/would refuse it: .*exceeded quota/),
  });
});

test("a pod's class and the scheduler's configuration count, and extenders are named", async () => {
  const config = join(cluster.directory, "scheduler.yaml");
  const extender = (urlPrefix, managedResources) => ({ urlPrefix, filterVerb: "filter", managedResources });
  const origin = `http://127.0.0.1:${await freePort()}`;
  const configuration = {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    profiles: [{ plugins: { filter: { disabled: [{ name: "NodeResourcesFit" }] } } }],
    extenders: [extender(`${origin}/all`), extender(`${origin}/gpu`, [{ name: "example.com/gpu" }])],
  };
  writeFileSync(config, yamlOf(configuration));
  const classed = (name) => ({
    ...object("v1", "Pod", name, { spec: podSpec("3") }),
    metadata: { name, annotations: { "reddwarf.io/scheduling-class": name } },
  });
  const onA = { spec: { nodeSelector: { "kubernetes.io/hostname": "a" } } };
  const file = yamlOf(
    classed("on-a"),
    classed("missing"),
    object("reddwarf.io/v1alpha1", "SchedulingClass", "on-a", onA),
  );
  const [{ pod: placed }, { pod: missing }] = workloadsIn(
    await why(["-f", "-", "-o", "json", "--config", config], file),
  );
  expect(placed).toMatchObject({ outcome: "fits", node: "a" });
  expect(placed.holds.filter(({ kind }) => kind === "Extender")).toMatchObject([
    { message: expect.stringContaining(`required extender ${origin}/all`) },
  ]);
  expect(missing.holds.filter(({ blocks }) => blocks)).toMatchObject([{ kind: "SchedulingClass" }]);
});

test("what goes wrong is said in a line, and the exit code is 2", async () => {
  const account = { namespace: "default", name: "nobody" };
  await cluster.client.create(ServiceAccounts, { metadata: account });
  const path = "/api/v1/namespaces/default/serviceaccounts/nobody/token";
  const { status } = await cluster.client.transport.request("POST", path, { spec: {} });
  const pod = yamlOf(object("v1", "Pod", "p", { spec: podSpec() }));
  const away = kubeconfigFor("away", { server: `https://127.0.0.1:${await freePort()}` });
  for (const [args, stdin, kubeconfig, message] of [
    [["gone"], "", undefined, /there is no pod gone in the namespace default/],
    [["large"], "", away, /cannot reach https:.*: connection refused/],
    [["-f", "-"], pod, kubeconfigFor("nobody", status), /the right to list .* cannot list resource/],
    [
      ["-f", "-"],
      yamlOf(workload("Deployment", "web", {})),
      undefined,
      /Deployment web: .*containers: Required/,
    ],
    [["-f", "-"], 'kind: Pod\nmetadata: {name: "\\e[2J"}\nspec: 1', undefined, /Pod \\u001b\[2J: /],
  ]) {
    const { code, stdout, stderr } = await why(args, stdin, kubeconfig);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
    expect(stderr.trimEnd()).not.toMatch(/\p{Cc}/u);
  }
});

test("a thousand nodes make a short answer, unless all are asked for", () => {
  const nodes = Array.from({ length: 1000 }, (_, at) => ({
    name: `n${at}`,
    refusals: [{ plugin: "TaintToleration", reasons: [`taint ${at % 100}`], detail: "a taint" }],
  }));
  const pod = { name: "p", outcome: "unschedulable", holds: [], remedies: [], nodes };
  const text = render(podLines(pod, {}), false);
  expect(text.split("\n").length).toBeLessThan(15);
  expect(text).toMatch(/n0 and 9 like it[^]*and 920 more/);
  expect(podLines(pod, { all: true }).length).toBeGreaterThan(1000);
});

test("the only escapes that reach a terminal are those of colour", () => {
  const lines = [[styled("red", "a\x1b[2J"), "\u202eb\n"]];
  expect(render(lines, true)).toBe("\x1b[31ma\\u001b[2J\x1b[39m\\u202eb\\n\n");
  expect(render(lines, false)).toBe("a\\u001b[2J\\u202eb\\n\n");
});
