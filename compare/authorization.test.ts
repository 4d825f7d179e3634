import { compare } from "./harness/cases";
import { MAP, map, MAPS, NAMESPACES, OWN_MAPS, POD, pod, PODS } from "./harness/objects";
import { useServers } from "./harness/servers";
import {
  apply,
  create,
  eventually,
  get,
  given,
  merge,
  only,
  pathOf,
  post,
  remove,
  withHeaders,
} from "./harness/steps";

const servers = useServers();

const RBAC = "rbac.authorization.k8s.io";
const USER = { kind: "User", name: "$name" };
const as = (step, headers = {}) => withHeaders({ "impersonate-user": "$name", ...headers }, step);
const rule = (verbs, resources, extra = {}) => ({ apiGroups: [""], verbs, resources, ...extra });
const role = (name, ...rules) => ({ kind: "Role", metadata: { name }, rules });
const binding = (name, kind, roleName, subject = USER) => ({
  kind: "RoleBinding",
  metadata: { name },
  roleRef: { kind, name: roleName },
  subjects: [subject],
});

const REVIEWS = "/apis/authorization.k8s.io/v1";
const review = (spec) => post(`${REVIEWS}/subjectaccessreviews`, { spec });
const verdict = (step) => only(["status.allowed", "status.denied"], step);
const asks = (verb, resource, extra = {}) =>
  review({ user: "$name", resourceAttributes: { namespace: "$ns", verb, resource, ...extra } });
const isAllowed = (body) => body.status.allowed;
/** Kubernetes authorizes from a cache, so this waits until a right that comes with the others has arrived. */
const granted = (...rules) =>
  given(
    role("$name", ...rules, rule(["get"], ["markers"])),
    binding("$name", "Role", "$name"),
    eventually(isAllowed, asks("get", "markers")),
  );

compare(servers, "RBAC", {
  "403 no rights": as(get(MAPS)),
  "403 comes before 404": as(get("/api/v1/things")),
  "200 discovery is for all who are known": as(get("/apis/apps")),
  "403 metrics are not": as(get("/metrics")),
  "200 a verb that is granted": [granted(rule(["list"], ["configmaps"])), as(get(OWN_MAPS))],
  "403 list is not watch": [granted(rule(["list"], ["configmaps"])), as(get(`${MAPS}?watch=true`))],
  "403 another namespace": [granted(rule(["*"], ["*"])), as(get(`${NAMESPACES}/default/configmaps`))],
  "200 a Role reaches its own namespace": [
    granted(rule(["get"], ["namespaces"])),
    as(get(`${NAMESPACES}/$ns`)),
  ],
  "403 a name": [
    granted(rule(["get"], ["configmaps"], { resourceNames: ["$name"] })),
    as(get(MAP)),
    as(get(`${MAP}-2`)),
  ],
  "200 a name in a list's selector": [
    granted(rule(["list"], ["configmaps"], { resourceNames: ["$name"] })),
    as(get(`${MAPS}?fieldSelector=metadata.name=$name`)),
  ],
  "403 a subresource is apart": [granted(rule(["get"], ["pods"])), as(get(`${POD}/status`))],
  "404 a subresource of anything": [granted(rule(["get"], ["*/status"])), as(get(`${POD}/status`))],
  "403 delete is not deletecollection": [granted(rule(["delete"], ["configmaps"])), as(remove(OWN_MAPS))],
  "403 an apply that creates needs create": [
    granted(rule(["patch"], ["configmaps"])),
    as(apply("ann", map())),
  ],
});

const onRoles = (verbs, extra = {}) =>
  rule(verbs, ["roles", "rolebindings", "clusterroles"], { apiGroups: [RBAC], ...extra });
const readSecrets = rule(["get"], ["secrets"]);

compare(servers, "escalation", {
  "403 a role with more than one has": [
    granted(onRoles(["create"])),
    as(create(role("$name-2", readSecrets))),
  ],
  "201 a role with what one has": [
    granted(onRoles(["create"]), readSecrets),
    as(create(role("$name-2", readSecrets))),
  ],
  "201 with the right to escalate": [
    granted(onRoles(["create", "escalate"])),
    as(create(role("$name-2", readSecrets))),
  ],
  "403 a patch of one's own role": [
    granted(onRoles(["patch"])),
    as(merge(pathOf(role("$name")), { rules: [readSecrets] })),
  ],
  "403 a binding to more than one has": [
    granted(onRoles(["create"])),
    as(create(binding("$name-2", "ClusterRole", "admin"))),
  ],
  "201 with the right to bind": [
    granted(onRoles(["create"]), onRoles(["bind"], { resourceNames: ["admin"] })),
    as(create(binding("$name-2", "ClusterRole", "admin"))),
  ],
  "404 a binding to no role": [granted(onRoles(["create"])), as(create(binding("$name-2", "Role", "none")))],
});

const PROBES = [
  ["get", "pods"],
  ["create", "pods"],
  ["get", "secrets"],
  ["get", "pods", { subresource: "log" }],
  ["create", "pods", { subresource: "exec" }],
  ["update", "pods", { subresource: "status" }],
  ["update", "resourcequotas"],
  ["impersonate", "serviceaccounts"],
  ["patch", "deployments", { group: "apps", subresource: "scale" }],
  ["list", "jobs", { group: "batch" }],
  ["create", "rolebindings", { group: RBAC }],
];
const probed = (name) => [
  given(binding("$name", "ClusterRole", name), eventually(isAllowed, asks("get", "pods"))),
  ...PROBES.map((probe) => verdict(asks(...probe))),
];
const whoAmI = post("/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
const self = (spec) => post(`${REVIEWS}/selfsubjectaccessreviews`, { spec });
const local = (namespace) =>
  post(`${REVIEWS}/namespaces/$ns/localsubjectaccessreviews`, {
    spec: { user: "a", resourceAttributes: { namespace, verb: "get" } },
  });

compare(servers, "reviews", {
  "201 the role view": probed("view"),
  "201 the role edit": probed("edit"),
  "201 the role admin": probed("admin"),
  "201 of a path": verdict(
    review({ groups: ["system:authenticated"], nonResourceAttributes: { verb: "get", path: "/api" } }),
  ),
  "201 of the masters": verdict(
    review({ groups: ["system:masters"], resourceAttributes: { verb: "anything" } }),
  ),
  "422 of nobody": review({ resourceAttributes: {} }),
  "422 of nothing": review({ user: "a" }),
  "422 of a resource and a path": review({ user: "a", resourceAttributes: {}, nonResourceAttributes: {} }),
  "201 of oneself": as(verdict(self({ resourceAttributes: { verb: "get", resource: "pods" } }))),
  "201 in a namespace": verdict(local("$ns")),
  "422 in another namespace": local("default"),
  "201 of one's rules": [
    granted(readSecrets),
    as(
      only(
        ({ status }) => status.resourceRules.map((it) => it.resources.toSorted().join()).sort(),
        post(`${REVIEWS}/selfsubjectrulesreviews`, { spec: { namespace: "$ns" } }),
      ),
    ),
  ],
  "400 of one's rules nowhere": post(`${REVIEWS}/selfsubjectrulesreviews`, {}),
});

compare(servers, "impersonation", {
  "201 a user": as(only(["status"], whoAmI)),
  "201 with a group, a uid and more": as(only(["status"], whoAmI), {
    "impersonate-group": "a",
    "impersonate-uid": "1",
    "impersonate-extra-example.com%2fb": "c",
  }),
  "201 a ServiceAccount": as(only(["status"], whoAmI), {
    "impersonate-user": "system:serviceaccount:$ns:default",
  }),
  "403 the anonymous user": as(get("/api"), { "impersonate-user": "system:anonymous" }),
});

const ACCOUNT = { kind: "ServiceAccount" };
const mint = (spec = {}) => post(`${pathOf(ACCOUNT)}/token`, { spec });
const terms = (step) => only(["spec.expirationSeconds", "spec.boundObjectRef", "status"], step);
/** Gives the token of the last answer to the steps that follow. */
const holding = (stepsFor) => async (session) => {
  for (const step of stepsFor(session.last.body.status.token)) await step(session);
};
const bearing = (token, step) => withHeaders({ authorization: `Bearer ${token}` }, step);
const identity = ({ status }) => {
  const { extra, ...user } = status.user ?? status.userInfo;
  return {
    user,
    extra: Object.keys(extra ?? {}).sort(),
    authenticated: status.authenticated,
    hasError: "error" in status,
  };
};
const reviewToken = (token, audiences) =>
  only(identity, post("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token, audiences } }));
const toPod = { boundObjectRef: { apiVersion: "v1", kind: "Pod", name: "$name" } };
const itsPod = eventually(201, create(pod({ serviceAccountName: "$name" })));

compare(servers, "tokens", {
  "201 for an hour": [given(ACCOUNT), terms(mint())],
  "422 for a minute": [given(ACCOUNT), mint({ expirationSeconds: 60 })],
  "404 of no account": mint(),
  "201 bound to a pod": [
    given(ACCOUNT, itsPod),
    terms(mint(toPod)),
    holding((token) => [reviewToken(token)]),
  ],
  "404 bound to no pod": [given(ACCOUNT), mint(toPod)],
  "400 bound to another account's pod": [given(ACCOUNT, pod()), mint(toPod)],
  "409 bound to another uid": [
    given(ACCOUNT, itsPod),
    mint({ boundObjectRef: { ...toPod.boundObjectRef, uid: "other" } }),
  ],
  "400 bound to a ConfigMap": [
    given(ACCOUNT),
    mint({ boundObjectRef: { apiVersion: "v1", kind: "ConfigMap", name: "a" } }),
  ],
  "403 is its account, with no rights": [
    given(ACCOUNT, mint()),
    holding((token) => [bearing(token, only(identity, whoAmI)), bearing(token, get(PODS))]),
  ],
  "403 cannot impersonate": [given(ACCOUNT, mint()), holding((token) => [bearing(token, as(get("/api")))])],
  "401 ends with its pod": [
    given(ACCOUNT, itsPod, mint(toPod)),
    holding((token) => [given(remove(POD)), eventually(401, bearing(token, get("/api")))]),
  ],
  "401 for another audience": [
    given(ACCOUNT, mint({ audiences: ["vault"] })),
    holding((token) => [reviewToken(token, ["vault"]), reviewToken(token), bearing(token, get("/api"))]),
  ],
  "401 an unknown token": bearing("nonsense", get("/version")),
  "201 a review of an unknown token": reviewToken("nonsense"),
  "400 a review of no token": reviewToken(""),
});
