// Small things that scripts/compare found Kubernetes to do.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TestCluster } from "@reddwarf/testing";

let cluster, namespace;
beforeAll(async () => (cluster = await TestCluster.start()));
afterAll(() => cluster.stop());
beforeEach(async () => (namespace = await cluster.createNamespace()));

const GROUPS = { daemonsets: "apps/v1", replicasets: "apps/v1", jobs: "batch/v1" };
const pathOf = (path, group = GROUPS[path.split(/[/?]/)[0]]) =>
  `${group ? `/apis/${group}` : "/api/v1"}/namespaces/${namespace}/${path}`;
const get = (path, accept = "*/*") => cluster.request("GET", pathOf(path), { headers: { accept } });
const create = (plural, body, metadata = {}) =>
  cluster.request("POST", pathOf(plural), { body: { ...body, metadata: { name: "a", ...metadata } } });
const patch = (path, body) =>
  cluster.request("PATCH", pathOf(path), {
    body,
    headers: { "content-type": "application/strategic-merge-patch+json" },
  });
const ownedBy = ({ metadata }) =>
  Object.fromEntries(metadata.managedFields.map(({ manager, fieldsV1 }) => [manager, fieldsV1]));
const causesOf = ({ body }) => body.details.causes.map(({ field }) => field);

const podSpec = (limits) => ({ containers: [{ name: "main", image: "app:1", resources: { limits } }] });
const workload = {
  spec: {
    selector: { matchLabels: { a: "b" } },
    template: { metadata: { labels: { a: "b" } }, spec: podSpec() },
  },
};
const job = (memory, more = {}) => ({
  spec: { template: { spec: { ...podSpec({ memory }), restartPolicy: "Never" } }, ...more },
});

describe("a write", () => {
  test("of a quantity in another spelling is no change to the spec", async () => {
    await create("jobs", job("1Gi"));
    const { body } = await patch("jobs/a", job("1073741824"));
    expect(body.metadata.generation).toBe(1);
    expect(body.spec.template.spec.containers[0].resources.limits).toEqual({ memory: "1073741824" });
    expect(causesOf(await patch("jobs/a", job("1073741825")))).toEqual(["spec.template"]);
  });

  test("of an empty list is that of none", async () => {
    const { body } = await create("jobs", job("1Gi", { podFailurePolicy: { rules: [] } }));
    expect(body.spec.podFailurePolicy).toEqual({ rules: null });
  });

  test("at version 0 is unconditional", async () => {
    await create("configmaps", {});
    const body = { metadata: { name: "a", resourceVersion: "0" }, data: { a: "b" } };
    expect((await cluster.request("PUT", pathOf("configmaps/a"), { body })).body.data).toEqual({ a: "b" });
  });

  test("of a new object keeps its generation, and neither has nor owns a deletion time", async () => {
    const { body } = await create(
      "configmaps",
      {},
      { generation: 5, deletionTimestamp: "2020-01-01T00:00:00Z" },
    );
    expect(body.metadata.generation).toBe(5);
    expect(JSON.stringify(body)).not.toContain("deletionTimestamp");
  });

  test("of a DaemonSet owns its template's generation", async () => {
    const { body } = await create("daemonsets?fieldManager=ann", workload);
    expect(body.metadata.annotations).toEqual({ "deprecated.daemonset.template.generation": "1" });
    expect(ownedBy(body).ann["f:metadata"]["f:annotations"]).toHaveProperty([
      "f:deprecated.daemonset.template.generation",
    ]);
  });

  test("keeps one of two equal owners", async () => {
    const owner = { apiVersion: "v1", kind: "Pod", name: "a", uid: "a" };
    const { body, headers } = await create("configmaps", {}, { ownerReferences: [owner, owner] });
    expect(body.metadata.ownerReferences).toEqual([owner]);
    expect(headers.warning).toContain("ownerReferences");
  });

  test("mends half a surrogate pair, and leaves a whole one", async () => {
    expect((await create("configmaps", { data: { a: "\ud800 😀" } })).body.data.a).toBe("\ufffd 😀");
  });

  test.each(["2021-02-29T00:00:00Z", "2020-01-01T24:00:00Z"])(
    "of the time %s is refused",
    async (firstTimestamp) => {
      expect((await create("events", { firstTimestamp })).code).toBe(400);
    },
  );

  test.each([
    ["endpoints", {}, "deprecated"],
    ["secrets", { type: "kubernetes.io/tls", stringData: { "tls.crt": "a", "tls.key": "a" } }, "tls.crt"],
    ["podtemplates", { template: { spec: { ...podSpec(), imagePullSecrets: [{}] } } }, "imagePullSecrets[0]"],
    ["podtemplates", { template: { spec: { ...podSpec(), terminationGracePeriodSeconds: -1 } } }, "negative"],
  ])("to %s of %j gets a warning", async (plural, object, words) => {
    expect((await create(plural, object)).headers.warning).toContain(words);
  });

  test("of a certificate with its key gets none", async () => {
    const both = readFileSync(join(cluster.directory, "pki", "ca.pem"), "utf8");
    const stringData = { "tls.crt": both, "tls.key": both };
    const { code, headers } = await create("secrets", { type: "kubernetes.io/tls", stringData });
    expect([code, headers.warning]).toEqual([201, undefined]);
  });

  test("of delete options of another kind deletes nothing", async () => {
    await create("configmaps", {});
    expect((await cluster.request("DELETE", pathOf("configmaps/a"), { body: { kind: "Pod" } })).code).toBe(
      400,
    );
    expect((await get("configmaps/a")).code).toBe(200);
  });
});

describe("a read", () => {
  const view = (name) => `application/json;as=${name};g=meta.k8s.io;v=v1`;

  test("of metadata must say whether it is a list's", async () => {
    await create("configmaps", {});
    expect((await get("configmaps", view("PartialObjectMetadata"))).code).toBe(406);
    expect((await get("configmaps/a", view("PartialObjectMetadataList"))).code).toBe(406);
  });

  test("of a Scale can be a table", async () => {
    await create("replicasets", workload);
    expect((await get("replicasets/a/scale", view("Table"))).body.rows[0].cells).toEqual([
      "a",
      1,
      0,
      expect.any(String),
    ]);
  });

  test("of a name with a percent sign is refused", async () => {
    expect((await get("configmaps/a%25b")).code).toBe(400);
  });
});

describe("ownership between a kind's versions", () => {
  const apply = (manager, apiVersion, kind, object) =>
    cluster.request(
      "PATCH",
      pathOf(
        `${kind.toLowerCase()}s/a?fieldManager=${manager}`,
        apiVersion === "v1" ? undefined : apiVersion,
      ),
      {
        body: { apiVersion, kind, metadata: { name: "a" }, ...object },
        headers: { "content-type": "application/apply-patch+yaml" },
      },
    );
  const scaler = (manager, version, spec) =>
    apply(manager, `autoscaling/${version}`, "HorizontalPodAutoscaler", {
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" },
        maxReplicas: 2,
        ...spec,
      },
    });
  const cpu = (averageUtilization) => ({
    metrics: [
      { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization } } },
    ],
  });

  test("is translated", async () => {
    await scaler("ann", "v1", { targetCPUUtilizationPercentage: 60 });
    expect(causesOf(await scaler("bob", "v2", cpu(70)))).toEqual([".spec.targetCPUUtilizationPercentage"]);
    const { body } = await scaler("bob&force=true", "v2", cpu(70));
    expect(ownedBy(body).ann["f:spec"]).not.toHaveProperty("f:targetCPUUtilizationPercentage");
    expect(causesOf(await scaler("ann", "v1", { targetCPUUtilizationPercentage: 60 }))).toEqual([
      ".spec.metrics",
    ]);
  });

  test("ends where they are in different groups", async () => {
    await apply("ann", "v1", "Event", { involvedObject: { namespace }, message: "a" });
    const { body } = await apply("bob", "events.k8s.io/v1", "Event", { note: "a" });
    expect(Object.keys(ownedBy(body))).toEqual(["bob"]);
  });
});

describe("a pod", () => {
  beforeEach(() => create("pods", { spec: podSpec({ cpu: "1", memory: "1Gi" }) }));

  test("gains ephemeral containers through their route alone, and they stay as they are", async () => {
    const debug = (image) => ({
      spec: { ephemeralContainers: [{ name: "debug", image }], activeDeadlineSeconds: 5 },
    });
    expect((await patch("pods/a", debug("sh:1"))).code).toBe(422);
    expect((await patch("pods/a/ephemeralcontainers", debug("sh:1"))).code).toBe(200);
    const { spec } = (await get("pods/a/ephemeralcontainers")).body;
    expect(spec.ephemeralContainers).toMatchObject([{ name: "debug", image: "sh:1" }]);
    expect(spec.activeDeadlineSeconds).toBeUndefined();
    expect(causesOf(await patch("pods/a/ephemeralcontainers", debug("sh:2")))).toEqual([
      "spec.ephemeralContainers",
    ]);
  });

  test("is resized through that route alone, within its class", async () => {
    const resized = (resources) => ({ spec: { containers: [{ name: "main", resources }] } });
    const doubled = resized({ limits: { cpu: "2" }, requests: { cpu: "2" } });
    expect((await patch("pods/a", doubled)).code).toBe(422);
    expect((await patch("pods/a/resize", doubled)).body).toMatchObject({
      ...doubled,
      metadata: { generation: 2 },
    });
    expect((await patch("pods/a/resize", resized({ limits: { cpu: "3" } }))).code).toBe(422);
  });

  test("has the quantities in its status rounded", async () => {
    const containerStatuses = [{ name: "main", allocatedResources: { cpu: "1500u" } }];
    const { body } = await patch("pods/a/status", { status: { containerStatuses } });
    expect(body.status.containerStatuses[0].allocatedResources).toEqual({ cpu: "2m" });
  });

  test("has an empty log while it is on no node", async () => {
    expect((await get("pods/a/log")).code).toBe(204);
  });
});

test("a namespace terminates with no grace period", async () => {
  const { metadata } = (await cluster.request("DELETE", `/api/v1/namespaces/${namespace}`)).body;
  expect(metadata).toHaveProperty("deletionTimestamp");
  expect(metadata).not.toHaveProperty("deletionGracePeriodSeconds");
});

test("a change to a built-in priority is refused for its value alone", async () => {
  const path = "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical";
  const body = { ...(await cluster.request("GET", path)).body, value: 1 };
  expect(causesOf(await cluster.request("PUT", path, { body }))).toEqual(["value"]);
});

test("a node's externalID gets a warning", async () => {
  const body = { metadata: { name: "a" }, spec: { externalID: "a" } };
  expect((await cluster.request("POST", "/api/v1/nodes", { body })).headers.warning).toContain("externalID");
});

test("the writer of an EndpointSlice owns its empty list", async () => {
  const body = { metadata: { name: "a" }, addressType: "IPv4", endpoints: [] };
  const path = pathOf("endpointslices?fieldManager=ann", "discovery.k8s.io/v1");
  expect(ownedBy((await cluster.request("POST", path, { body })).body).ann).toHaveProperty("f:endpoints");
});

test("discovery names the group and version of a kind only where they are not the resource's", async () => {
  const headers = { accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList" };
  const { resources } = (await cluster.request("GET", "/api", { headers })).body.items[0].versions[0];
  const { responseKind, subresources } = resources.find(
    ({ resource }) => resource === "replicationcontrollers",
  );
  expect(responseKind).toEqual({ group: "", version: "", kind: "ReplicationController" });
  expect(subresources[0].responseKind).toEqual({ group: "autoscaling", version: "v1", kind: "Scale" });
});
