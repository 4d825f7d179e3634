import { describeWith, TestCluster } from "@reddwarf/testing";

let cluster: TestCluster;
beforeAll(async () => (cluster = await TestCluster.start()));
afterAll(() => cluster.stop());

const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const APPLY = { "content-type": "application/apply-patch+yaml" };
const MERGE = { "content-type": "application/merge-patch+json" };

function deployment(name, spec = {}, cpu: string | number = "500m") {
  const containers = [{ name: "web", image: "web:1", resources: { limits: { cpu } } }];
  const template = { metadata: { labels: { app: name } }, spec: { containers } };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

const apply = (body, query = "fieldManager=ann", path = body.metadata.name) =>
  cluster.request("PATCH", `${DEPLOYMENTS}/${path}?${query}`, { body, headers: APPLY });
const managersOf = ({ metadata }) =>
  metadata.managedFields.map(({ manager, subresource }) => [manager, subresource].join(" ").trim());

test("an apply creates, and the same apply later changes nothing", async () => {
  const created = await apply(deployment("same"));
  expect(created.code).toBe(201);
  const managedFields = created.body.metadata.managedFields.map((entry) => ({
    ...entry,
    time: "2020-01-01T00:00:00Z",
  }));
  const aged = await cluster.request("PATCH", `${DEPLOYMENTS}/same`, {
    body: { metadata: { managedFields, labels: { a: "1" } } },
    headers: MERGE,
  });
  expect(aged.body.metadata.managedFields[0]).toEqual(managedFields[0]);
  const again = await apply(deployment("same", {}, 0.5));
  expect([again.code, again.body]).toEqual([200, aged.body]);
});

test("the manager comes from the user agent, and subresources own their own parts", async () => {
  const as = (agent, headers = {}) => ({ ...headers, "user-agent": `${agent}/v1.0 (illumos)` });
  await cluster.request("POST", DEPLOYMENTS, { body: deployment("parts"), headers: as("maker") });
  await cluster.request("PATCH", `${DEPLOYMENTS}/parts/scale`, {
    body: { spec: { replicas: 3 } },
    headers: as("scaler", MERGE),
  });
  const body = { spec: { paused: true }, status: { replicas: 3 } };
  const after = (
    await cluster.request("PATCH", `${DEPLOYMENTS}/parts/status`, { body, headers: as("watcher", MERGE) })
  ).body;
  expect(managersOf(after)).toEqual(["maker", "scaler scale", "watcher status"]);
  expect(after.metadata.managedFields[2].fieldsV1).toEqual({ "f:status": { "f:replicas": {} } });

  expect((await apply(deployment("parts", { replicas: 5 }))).body).toMatchObject({
    code: 409,
    reason: "Conflict",
    details: {
      causes: expect.arrayContaining([
        {
          reason: "FieldManagerConflict",
          field: ".spec.replicas",
          message: 'conflict with "scaler" with subresource "scale" using apps/v1',
        },
      ]),
    },
  });
});

test("an empty managedFields clears the entries", async () => {
  await apply(deployment("cleared"));
  const { body } = await cluster.request("PATCH", `${DEPLOYMENTS}/cleared`, {
    body: { metadata: { managedFields: [] } },
    headers: MERGE,
  });
  expect(body.metadata).toMatchObject({ name: "cleared" });
  expect(body.metadata.managedFields).toBeUndefined();
});

test("the right to patch lets an apply change an object, but not create one", async () => {
  const rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
  const metadata = { name: "patcher" };
  const rules = [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["patch"] }];
  const grant = { roleRef: { kind: "Role", name: "patcher" }, subjects: [{ kind: "User", name: "pat" }] };
  await cluster.request("POST", `${rbac}/roles`, { body: { metadata, rules } });
  await cluster.request("POST", `${rbac}/rolebindings`, { body: { metadata, ...grant } });
  const body = deployment("guarded");
  const applyAsPat = () =>
    cluster.request("PATCH", `${DEPLOYMENTS}/guarded?fieldManager=pat`, {
      body,
      headers: { ...APPLY, "impersonate-user": "pat" },
    });

  expect((await applyAsPat()).body).toMatchObject({
    code: 403,
    message: expect.stringContaining("cannot create"),
  });
  await apply(body);
  expect((await applyAsPat()).code).toBe(200);
});

const bad = deployment("bad");
test.each([
  { name: "no manager", code: 422, cause: "fieldManager", query: "" },
  { name: "an unknown field", code: 400, cause: "spec.replica", body: deployment("bad", { replica: 1 }) },
  { name: "a wrong type", code: 400, cause: "spec.replicas", body: deployment("bad", { replicas: "1" }) },
  { name: "no kind", code: 400, cause: "kind", body: { ...bad, kind: undefined } },
  { name: "another name", code: 400, cause: "metadata.name", body: deployment("other") },
  {
    name: "entries",
    code: 400,
    cause: "managedFields",
    body: { ...bad, metadata: { name: "bad", managedFields: [] } },
  },
  {
    name: "a uid that is gone",
    code: 409,
    cause: "uid",
    body: { ...bad, metadata: { name: "bad", uid: "1" } },
  },
  { name: "a status and no object", code: 404, cause: "not found", path: "bad/status" },
  { name: "dryRun", code: 201, query: "fieldManager=ann&dryRun=All" },
])(
  "an apply with $name gets $code and stores nothing",
  async ({ code, cause = "", body = bad, query, path = "bad" }) => {
    const answer = await apply(body, query, path);
    expect([answer.code, answer.body.message ?? ""]).toEqual([code, expect.stringContaining(cause)]);
    expect((await cluster.request("GET", `${DEPLOYMENTS}/bad`)).code).toBe(404);
  },
);

describeWith(["kubectl"], "kubectl", () => {
  const kubectlApply = (object, ...flags) =>
    cluster.kubectl(["apply", "-f", "-", ...flags], JSON.stringify(object));
  const get = async (name) => (await cluster.request("GET", `${DEPLOYMENTS}/${name}`)).body;

  test("goes from client-side to server-side apply and back", async () => {
    await kubectlApply(deployment("moved", { replicas: 2, minReadySeconds: 5 }));
    await kubectlApply(deployment("moved", { replicas: 3, paused: true }), "--server-side");
    const moved = await get("moved");
    expect(moved.spec).toMatchObject({ replicas: 3, paused: true });
    expect(moved.spec.minReadySeconds).toBeUndefined();
    await kubectlApply(deployment("moved", { replicas: 3 }));
    expect((await get("moved")).spec.paused).toBeUndefined();
  });

  test("still meets a conflict where someone else changed the field", async () => {
    await kubectlApply(deployment("scaled", { replicas: 2 }));
    await cluster.kubectl(["scale", "deployment/scaled", "--replicas=7"]);
    await expect(kubectlApply(deployment("scaled", { replicas: 2 }), "--server-side")).rejects.toThrow(
      /1 conflict: .*\.spec\.replicas/,
    );
  });
});
