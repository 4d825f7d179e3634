import {
  AppsV1Api,
  CoreV1Api,
  KubeConfig,
  KubernetesObjectApi,
  makeInformer,
  Watch,
} from "@kubernetes/client-node";
import { until } from "@reddwarf/testing";
import { useCluster } from "./fixture";

describe("@kubernetes/client-node", () => {
  const world = useCluster({ daemons: [], nodes: [] });
  let config, core, namespace, path;

  beforeEach(async () => {
    config = new KubeConfig();
    config.loadFromFile(world.cluster.kubeconfig);
    core = config.makeApiClient(CoreV1Api);
    namespace = await world.cluster.createNamespace();
    path = `/api/v1/namespaces/${namespace}/configmaps`;
  });

  const create = (name, labels = {}) =>
    core.createNamespacedConfigMap({ namespace, body: { metadata: { name, labels } } });
  const relabel = (name, value) =>
    core.patchNamespacedConfigMap({
      namespace,
      name,
      body: [{ op: "add", path: "/metadata/labels", value }],
    });
  const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

  test("lists in pages, and reports a failure by its code", async () => {
    for (const name of ["a", "b", "c"]) await create(name);
    const first = await core.listNamespacedConfigMap({ namespace, limit: 2 });
    const rest = await core.listNamespacedConfigMap({ namespace, _continue: first.metadata._continue });
    expect([namesOf(first.items), namesOf(rest.items)]).toEqual([["a", "b"], ["c"]]);
    expect(first.items[0].metadata.creationTimestamp).toBeInstanceOf(Date);
    await expect(create("a")).rejects.toMatchObject({ code: 409 });
  });

  test("finds a kind's path through discovery", async () => {
    const labels = { app: "web" };
    const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: "web" }] } };
    await KubernetesObjectApi.makeApiClient(config).create({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web", namespace },
      spec: { replicas: 3, selector: { matchLabels: labels }, template },
    });
    const scale = await config
      .makeApiClient(AppsV1Api)
      .readNamespacedDeploymentScale({ namespace, name: "web" });
    expect(scale).toMatchObject({ spec: { replicas: 3 }, status: { selector: "app=web" } });
  });

  test("watches", async () => {
    const seen = [];
    const note = (type, { metadata }) => seen.push(`${type} ${metadata.name}`);
    const { resourceVersion } = (await create("before")).metadata;
    await create("a");
    const watch = await new Watch(config).watch(path, { resourceVersion }, note, () => undefined);
    await relabel("a", { shown: "yes" });
    await core.deleteNamespacedConfigMap({ namespace, name: "a" });
    await until(() => expect(seen).toEqual(["ADDED a", "MODIFIED a", "DELETED a"])).finally(() =>
      watch.abort(),
    );
  });

  test("runs an informer, which catches up after the API server has restarted", async () => {
    const labelSelector = "shown";
    const list = () => core.listNamespacedConfigMap({ namespace, labelSelector });
    const informer = makeInformer(config, path, list, labelSelector);
    const untilCached = (names) => until(() => expect(namesOf(informer.list()).sort()).toEqual(names));
    await create("a", { shown: "yes" });
    await informer.start();
    await create("b", { shown: "yes" });
    await untilCached(["a", "b"]);

    await informer.stop();
    await relabel("a", {});
    await world.cluster.apiserver.stop();
    world.cluster.apiserver = await world.cluster.startApiserver();
    await informer.start();
    await create("c", { shown: "yes" });
    await untilCached(["b", "c"]).finally(() => informer.stop());
  });
});
