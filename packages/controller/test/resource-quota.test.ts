import { Deployments, Pods, ResourceQuotas, Secrets } from "@reddwarf/core";
import { TestCluster, until } from "@reddwarf/testing";

let cluster, namespace;
beforeAll(async () => {
  cluster = await TestCluster.start();
  await cluster.startDaemon("controller");
});
beforeEach(async () => {
  namespace = await cluster.createNamespace();
});
afterAll(() => cluster.stop());

const create = (resource, name, content) =>
  cluster.client.create(resource, { metadata: { namespace, name }, ...content });
const containers = [{ name: "main", image: "app:1", resources: { requests: { memory: "512Mi" } } }];
const untilStatus = (status) =>
  until(async () =>
    expect((await cluster.client.get(ResourceQuotas, { namespace, name: "quota" })).status).toEqual(status),
  );

test("a quota's status follows the objects and the spec", async () => {
  const secret = await create(Secrets, "older");
  const hard = {
    secrets: "5",
    memory: "1Gi",
    "count/deployments.apps": "3",
    "count/widgets.example.com": "1",
  };
  const quota = await create(ResourceQuotas, "quota", { spec: { hard } });
  await untilStatus({ hard, used: { secrets: "1", memory: "0", "count/deployments.apps": "0" } });

  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers } };
  await create(Deployments, "web", { spec: { replicas: 5, selector: { matchLabels: labels }, template } });
  await cluster.client.delete(Secrets, secret.metadata);
  await untilStatus({ hard, used: { secrets: "0", memory: "1Gi", "count/deployments.apps": "1" } });

  await cluster.client.patch(
    ResourceQuotas,
    quota.metadata,
    [{ op: "replace", path: "/spec/hard", value: { pods: "9" } }],
    { type: "json" },
  );
  await untilStatus({ hard: { pods: "9" }, used: { pods: "5" } });
});

test("a pod that is stuck past its grace period stops counting, with no further change", async () => {
  const hard = { pods: "1", "count/pods": "2" };
  await create(ResourceQuotas, "quota", { spec: { hard } });
  const pod = await create(Pods, "stuck", { spec: { containers, nodeName: "lost" } });
  await untilStatus({ hard, used: { pods: "1", "count/pods": "1" } });
  await cluster.client.patch(Pods, pod.metadata, { metadata: { finalizers: ["example.com/hold"] } });
  await cluster.client.delete(Pods, pod.metadata, { gracePeriodSeconds: 1 });
  await untilStatus({ hard, used: { pods: "0", "count/pods": "1" } });
});
