import type { Client } from "@reddwarf/client";
import {
  ClusterRoleBindings,
  ClusterRoles,
  ConfigMaps,
  LocalSubjectAccessReviews,
  RoleBindings,
  Roles,
  SubjectAccessReviews,
} from "@reddwarf/core";
import { describeWith, freePort, RawWatch, TestCluster, until, WATCH_FORMS } from "@reddwarf/testing";
import { pathRule, rule } from "../../src/auth/rbac/rules";
import { certified, clientPool, grant, outcome } from "./fixture";

const clientOf = clientPool();
let cluster: TestCluster;
let namespace: string;
let owner: Client;

const binding = (name: string, kind: string, role: string, user = "someone") => ({
  metadata: { namespace, name },
  roleRef: { apiGroup: Roles.group, kind, name: role },
  subjects: [{ kind: "User", name: user }],
});

async function may(user: string, verb: string, path: string, where?: string, groups: string[] = []) {
  const [, resource, group, subresource] = /^([^./]+)\.?([^/]*)\/?(.*)$/.exec(path)!;
  const resourceAttributes = { verb, group, resource, subresource, namespace: where };
  const spec = { user, groups, resourceAttributes };
  return (await cluster.client.create(SubjectAccessReviews, { metadata: {}, spec })).status.allowed;
}

beforeAll(async () => {
  cluster = await TestCluster.start();
  namespace = await cluster.createNamespace();
  for (const role of ["admin", "edit", "view"])
    await cluster.client.create(RoleBindings, binding(role, "ClusterRole", role, role));
  owner = clientOf(await certified(cluster, "admin"));
});
afterAll(() => cluster.stop());

test.each([
  ["list", "pods", "admin edit view"],
  ["get", "pods/log", "admin edit view"],
  ["get", "secrets", "admin edit"],
  ["create", "pods/exec", "admin edit"],
  ["patch", "deployments.apps/scale", "admin edit"],
  ["create", "rolebindings.rbac.authorization.k8s.io", "admin"],
  ["update", "resourcequotas", ""],
  ["update", "pods/status", ""],
  ["delete", "namespaces", ""],
])("with no controller running, %s %s is for: %s", async (verb, path, allowed) => {
  const roles = ["admin", "edit", "view"];
  const verdicts = await Promise.all(roles.map((role) => may(role, verb, path, namespace)));
  expect(roles.filter((_, at) => verdicts[at]).join(" ")).toBe(allowed);
  expect([await may("admin", verb, path, "default"), await may("admin", verb, path)]).toEqual([false, false]);
});

test.each([
  ["scheduler", "create", "pods/binding", true],
  ["scheduler", "get", "secrets", false],
  ["scheduler", "create", "pods", false],
  ["controller", "create", "pods", true],
  ["controller", "create", "rolebindings.rbac.authorization.k8s.io", false],
  ["controller", "impersonate", "users", false],
])("the %s may %s %s: %s", async (daemon, verb, path, allowed) => {
  expect(await may(`system:reddwarf-${daemon}`, verb, path, namespace)).toBe(allowed);
});

test("a user, a group and a ServiceAccount of one name are three subjects", async () => {
  const subjects = [
    { kind: "Group", name: "team" },
    { kind: "ServiceAccount", name: "bot" },
  ];
  await cluster.client.create(RoleBindings, { ...binding("kinds", "ClusterRole", "view"), subjects });
  const sees = (user, ...groups) => may(user, "get", "pods", namespace, groups);
  const allowed = [sees("x", "team"), sees(`system:serviceaccount:${namespace}:bot`)];
  const refused = [sees("team"), sees("bot"), sees("x", "view"), sees("system:serviceaccount:default:bot")];
  expect(await Promise.all([...allowed, ...refused])).toEqual([true, true, false, false, false, false]);
});

test("a grant holds on another server at once, and a revocation soon", async () => {
  const port = await freePort();
  const server = await cluster.startApiserver(port);
  const far = clientOf({ ...(await certified(cluster, "far")), server: `https://127.0.0.1:${port}` });
  const listing = () => outcome(far.list(ConfigMaps, { namespace }));
  for (let round = 0; round < 5; round++) {
    const revoke = await grant(cluster, "far", [rule("list", "", "configmaps")], namespace);
    expect(await listing()).toBe("ok");
    await revoke();
    await until(async () => (await listing()) === 403);
  }
  await server.stop();
});

test.each(WATCH_FORMS)(
  "a watch as %s shows nothing that is written after its right is gone",
  async (form) => {
    const namespace = await cluster.createNamespace();
    const revoke = await grant(cluster, form, [rule("watch", "", "configmaps")], namespace);
    const watch = await RawWatch.open(
      await certified(cluster, form),
      form,
      `/api/v1/namespaces/${namespace}/configmaps`,
    );
    await cluster.client.create(ConfigMaps, { metadata: { namespace, name: "before" } });
    await watch.summary(1);
    await revoke();
    await cluster.client.create(ConfigMaps, { metadata: { namespace, name: "after" } });
    expect(await watch.summary(2)).toEqual(["ADDED before"]);
  },
);

test("an update or an apply that would create takes the right to create", async () => {
  await grant(cluster, "updater", [rule("update patch", "coordination.k8s.io", "leases")], namespace);
  const as = await certified(cluster, "updater");
  const path = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/new?fieldManager=test`;
  const body = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: { name: "new" } };
  const headers = { "content-type": "application/apply-patch+yaml" };
  expect((await cluster.request("PUT", path, { as, body })).code).toBe(403);
  expect((await cluster.request("PATCH", path, { as, body, headers })).code).toBe(403);
  await grant(cluster, "updater", [rule("create", "coordination.k8s.io", "leases")], namespace);
  expect((await cluster.request("PUT", path, { as, body })).code).toBe(201);
});

describe("no escalation", () => {
  const role = (rules) => ({ metadata: { namespace, generateName: "role-" }, rules });
  const many = (prefix) => Array.from({ length: 300 }, (_, index) => prefix + index);

  test.each([
    [
      "what it holds",
      [rule("get list", "", "pods secrets"), rule("get", "apps", "deployments", "one")],
      "ok",
    ],
    ["another resource", [rule("get", "", "pods nodes")], 403],
    ["every verb", [rule("*", "", "pods")], 403],
    ["every group", [rule("get", "*", "pods")], 403],
    ["a subresource of everything", [rule("get", "", "*/scale")], 403],
    ["too much to compare", [{ verbs: many("v"), apiGroups: many("g"), resources: many("r") }], 403],
  ])("a namespace's admin makes a Role with %s", async (_what, rules, expected) => {
    expect(await outcome(owner.create(Roles, role(rules)))).toBe(expected);
  });

  test("nor can a role be widened later, though it can be cleaned up", async () => {
    const { metadata } = await owner.create(Roles, role([]));
    await expect(owner.patch(Roles, metadata, { rules: [rule("get", "", "nodes")] })).rejects.toThrow(
      /attempting to grant RBAC permissions not currently held: get resource "nodes"/,
    );
    await cluster.client.patch(Roles, metadata, {
      metadata: { finalizers: ["a.io/b"] },
      rules: [rule("get", "", "nodes")],
    });
    expect(await outcome(owner.patch(Roles, metadata, { metadata: { finalizers: null } }))).toBe("ok");
  });

  test("a binding takes the role's rules, or the right to bind it", async () => {
    const bind = (name, kind, role) => outcome(owner.create(RoleBindings, binding(name, kind, role)));
    expect(await bind("a", "ClusterRole", "edit")).toBe("ok");
    expect(await bind("b", "Role", "yet-to-come")).toBe(404);
    expect(await bind("c", "ClusterRole", "cluster-admin")).toBe(403);
    await cluster.client.create(RoleBindings, binding("d", "ClusterRole", "cluster-admin"));
    const join = { subjects: [{ kind: "User", name: "admin" }] };
    expect(await outcome(owner.patch(RoleBindings, { namespace, name: "d" }, join))).toBe(403);
    await grant(cluster, "admin", [rule("bind", Roles.group, "clusterroles", "cluster-admin")], namespace);
    expect(await bind("c", "ClusterRole", "cluster-admin")).toBe("ok");
  });

  test("a ClusterRole takes rights in the whole cluster, and an aggregation all of them or escalate", async () => {
    await grant(cluster, "maker", [rule("create", Roles.group, "clusterroles"), pathRule("get", "/a/*")]);
    await grant(cluster, "maker", [rule("get", "", "pods")], namespace);
    const maker = clientOf(await certified(cluster, "maker"));
    const make = (content) =>
      outcome(maker.create(ClusterRoles, { metadata: { generateName: "made-" }, ...content }));
    const aggregation = { aggregationRule: { clusterRoleSelectors: [{}] } };
    expect(await make({ rules: [pathRule("get", "/a/b /a/c/*")] })).toBe("ok");
    expect(await make({ rules: [pathRule("get", "/a*")] })).toBe(403);
    expect(await make({ rules: [rule("get", "", "pods")] })).toBe(403);
    expect(await make(aggregation)).toBe(403);
    await grant(cluster, "maker", [rule("escalate", Roles.group, "clusterroles")]);
    expect(await make(aggregation)).toBe("ok");
  });
});

// The fields and reasons are those that Kubernetes 1.34 gives.
test.each([
  [
    Roles,
    { rules: [{}, { verbs: ["a"], nonResourceURLs: ["/x"], resources: ["a"] }] },
    "rules[0].verbs Required, rules[0].apiGroups Required, rules[0].resources Required, rules[1].nonResourceURLs Invalid, rules[1].nonResourceURLs Invalid",
  ],
  [ClusterRoles, { aggregationRule: {} }, "aggregationRule.clusterRoleSelectors Required"],
  [
    RoleBindings,
    { roleRef: { apiGroup: "z" }, subjects: [{}, { kind: "ServiceAccount", name: "A", apiGroup: "x" }] },
    "roleRef.apiGroup NotSupported, roleRef.kind NotSupported, roleRef.name Required, subjects[0].name Required, subjects[0].kind NotSupported, subjects[1].name Invalid, subjects[1].apiGroup NotSupported",
  ],
  [
    ClusterRoleBindings,
    { roleRef: { kind: "Role", name: "a/b" }, subjects: [{ kind: "ServiceAccount", name: "a" }] },
    "roleRef.kind NotSupported, roleRef.name Invalid, subjects[0].namespace Required",
  ],
  [
    SubjectAccessReviews,
    { spec: {} },
    "spec.resourceAttributes Invalid, spec.user Invalid, metadata Invalid",
  ],
  [
    LocalSubjectAccessReviews,
    { spec: { user: "a", resourceAttributes: { namespace: "other" } } },
    "spec.resourceAttributes.namespace Invalid, metadata Invalid",
  ],
])("invalid object %# is refused", async (resource, content, expected) => {
  const metadata = { name: "bad", namespace: resource.namespaced ? namespace : undefined };
  const error = await cluster.client.create(resource, { metadata, ...content }).catch((refusal) => refusal);
  const causes = error.details.causes.map(
    ({ field, reason }) => `${field} ${reason.replace("FieldValue", "")}`,
  );
  expect(causes.join(", ")).toBe(expected);
});

test("a binding keeps its role", async () => {
  const patch = { roleRef: { name: "edit" } };
  expect(await outcome(cluster.client.patch(RoleBindings, { namespace, name: "view" }, patch))).toBe(422);
});

test("a local review says which binding allows it", async () => {
  const spec = { user: "view", resourceAttributes: { namespace, verb: "get", resource: "pods" } };
  expect((await owner.create(LocalSubjectAccessReviews, { metadata: { namespace }, spec })).status).toEqual({
    allowed: true,
    reason: `RBAC: allowed by RoleBinding "view/${namespace}" of ClusterRole "view" to User "view"`,
  });
});

describeWith(["kubectl"], "kubectl", () => {
  test("creates roles and bindings, and says what their holder can do", async () => {
    const kubectl = (words: string) =>
      cluster.kubectl(["--server", cluster.config.server, "-n", namespace, ...words.split(" ")]);
    await kubectl("create role reader --verb=get --resource=secrets --resource-name=one");
    await kubectl("create rolebinding reader --role=reader --user=rita");
    expect(await kubectl("auth can-i get secrets/one --as=rita")).toBe("yes\n");
    await expect(kubectl("auth can-i get secrets --as=rita")).rejects.toThrow();
    expect(await kubectl("auth can-i --list --as=rita")).toMatch(/^secrets +\[\] +\[one\] +\[get\]$/m);
    expect(await kubectl("get rolebinding reader -o wide")).toMatch(/^reader +Role\/reader +\S+ +rita/m);
  });
});

test("a start mends the defaults, keeps additions and exemptions, and otherwise writes nothing", async () => {
  const { client } = cluster;
  const restart = async () => {
    await cluster.apiserver.stop();
    cluster.apiserver = await cluster.startApiserver();
    await until(() => client.list(Roles));
  };
  const rulesOf = async (name) => (await client.get(ClusterRoles, { name })).rules;
  const [delegator, added] = [await rulesOf("system:auth-delegator"), rule("get", "", "nodes")];
  const exempt = { annotations: { "rbac.authorization.kubernetes.io/autoupdate": "false" } };
  await client.delete(ClusterRoles, { name: "view" });
  await client.patch(ClusterRoles, { name: "system:auth-delegator" }, { rules: [added] });
  await client.patch(ClusterRoles, { name: "system:monitoring" }, { metadata: exempt, rules: [added] });
  await client.patch(ClusterRoleBindings, { name: "system:reddwarf-scheduler" }, { subjects: [] });
  await restart();
  expect(await may("view", "get", "pods", namespace)).toBe(true);
  expect(await may("system:reddwarf-scheduler", "list", "nodes")).toBe(true);
  expect(await rulesOf("system:auth-delegator")).toEqual([added, ...delegator!]);
  expect(await rulesOf("system:monitoring")).toEqual([added]);

  const before = [await client.list(ClusterRoles), await client.list(ClusterRoleBindings)];
  await restart();
  expect(
    [await client.list(ClusterRoles), await client.list(ClusterRoleBindings)].map(({ items }) => items),
  ).toEqual(before.map(({ items }) => items));
});
