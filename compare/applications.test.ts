// The applications below REDDWARF_MANIFESTS come up on simulated nodes, or wait and say for what.
// Those that the directory lacks are skipped. No peer is asked.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { findProgram, run, TestCluster, until } from "@reddwarf/testing";

const directory = process.env.REDDWARF_MANIFESTS || join(__dirname, "../examples");
/** Each offers this host's processors, which may be few. */
const NODES = ["a", "b", "c", "d"];
let cluster;

const kubectlIn = (namespace, ...args) => cluster.kubectl(["--namespace", namespace, ...args]);
const apply = (namespace, path) => kubectlIn(namespace, "apply", "--filename", path);
const kustomize = (namespace, path) => kubectlIn(namespace, "apply", "--kustomize", path);
async function install(namespace, path) {
  const flags = ["--kubeconfig", cluster.kubeconfig, "--namespace", namespace, "--set", "redis.enabled=true"];
  expect(await run([findProgram("helm") ?? "helm", "install", "app", path, ...flags])).toMatchObject({
    code: 0,
  });
}
async function applyAndBackUp(namespace, path) {
  await apply(namespace, path);
  await kubectlIn(namespace, "create", "job", "backup", "--from", "cronjob/backup-daily");
}

/** `mend` is the kubectl command that ends the wait. */
const APPLICATIONS = [
  { path: "visits" },
  { path: "kubernetes-examples/web/guestbook" },
  { path: "kubernetes-examples/web/guestbook/all-in-one" },
  { path: "kubernetes-examples/web/guestbook-go" },
  { path: "kubernetes-examples/_archived/storm" },
  { path: "kubernetes-examples/_archived/cpu-manager" },
  { path: "kubernetes-examples/AI/model-serving-tensorflow" },
  {
    path: "kubernetes-examples/mysql-wordpress-pd",
    waitsFor: /secret "mysql-pass" not found/,
    mend: "create secret generic mysql-pass --from-literal password=any",
  },
  { path: "kubernetes-examples/databases/cassandra", waitsFor: /provisioner k8s.io\/minikube-hostpath/ },
  { path: "microservices-demo/release" },
  { path: "podinfo/kustomize", start: kustomize },
  { path: "podinfo/charts/podinfo", start: install },
  {
    path: "podinfo/deploy/bases/database",
    start: applyAndBackUp,
    waitsFor: /configmap "backup-script" not found/,
    mend: "create configmap backup-script",
  },
  { path: "wasmcloud-operator/deploy/base", start: kustomize, namespace: "wadm-operator" },
];

const IS_UP = {
  Deployment: ({ spec, status }) => status.availableReplicas === spec.replicas,
  StatefulSet: ({ spec, status }) => status.availableReplicas === spec.replicas,
  ReplicationController: ({ spec, status }) => status.availableReplicas === spec.replicas,
  Job: ({ status }) => status.succeeded > 0,
  Pod: ({ status }) => ["Running", "Succeeded"].includes(status.phase),
};

/** The workloads and pods that are not up. */
async function laggards(namespace) {
  const { items } = JSON.parse(await kubectlIn(namespace, "get", Object.keys(IS_UP).join(), "-o", "json"));
  expect(items).not.toEqual([]);
  return items
    .filter((item) => !IS_UP[item.kind](item))
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`);
}

const eventsIn = (namespace) => kubectlIn(namespace, "get", "events");

async function untilUp(namespace) {
  const settling = until(async () => expect(await laggards(namespace)).toEqual([]));
  await settling.catch(async (error) => {
    throw new Error(`${error.message}\n${await eventsIn(namespace)}`);
  });
}

beforeAll(async () => {
  cluster = await TestCluster.start();
  await Promise.all([
    cluster.startDaemon("scheduler"),
    cluster.startDaemon("controller"),
    ...NODES.map((name) => cluster.startAgent(name)),
  ]);
});
afterAll(() => cluster?.stop());

for (const { path, start = apply, waitsFor, mend, namespace: own } of APPLICATIONS) {
  const testIfPresent = existsSync(join(directory, path)) ? test : test.skip;
  testIfPresent(`${path} ${waitsFor ? "waits, and says why" : "comes up"}`, async () => {
    const namespace = own ?? (await cluster.createNamespace());
    await start(namespace, join(directory, path));
    if (waitsFor) {
      await until(async () => expect(await eventsIn(namespace)).toMatch(waitsFor));
      expect(await laggards(namespace)).not.toEqual([]);
    }
    if (mend) await kubectlIn(namespace, ...mend.split(" "));
    if (mend || !waitsFor) await untilUp(namespace);
    await cluster.kubectl(["delete", "namespace", namespace]);
  });
}
