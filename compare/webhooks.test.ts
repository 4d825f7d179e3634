import {
  adding,
  denying,
  patching,
  rule,
  useWebhookServer,
} from "../packages/apiserver/test/hooks/webhook-server";
import { compare } from "./harness/cases";
import { masked } from "./harness/essence";
import { CRD, inForce, nut, nuts, OWN, PROBED, verbatim } from "./harness/hooks";
import { CONTAINER, DEPLOYMENT, deployment, MAP, map, namespace, POD, pod } from "./harness/objects";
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
  type Step,
} from "./harness/steps";

const servers = useServers({ controllers: false });
const server = useWebhookServer();

type Hook = [decide: (request, incoming, apiVersion) => unknown, settings?: object];

const configuring =
  (kind: string) =>
  (...hooks: Hook[]): Step =>
  (session) => {
    const all: Hook[] = [...hooks, [() => denying({ code: 418 }), { rules: PROBED }]];
    const webhooks = all.map(([decide, settings], index) => ({
      ...server.webhook(decide, settings),
      name: `h${index}.example.com`,
      matchConditions: [OWN, ...(settings?.matchConditions ?? [])],
    }));
    return inForce(418, { kind, webhooks })(session);
  };
const mutating = configuring("MutatingWebhookConfiguration");
const validating = configuring("ValidatingWebhookConfiguration");
const on = (resources: string, more = {}) => ({ rules: [rule(resources, more)] });

/** Refuses with the request as its message, for `shown` to compare. */
const echo = (request) => denying({ code: 403, message: JSON.stringify(request) });
const shown =
  (step: Step): Step =>
  async (session) => {
    await step(session);
    const { userInfo, ...request } = JSON.parse(/\{.*/s.exec(session.last.body.message)?.[0] ?? "{}");
    // We keep no owners for the objects that are not stored, and only what names a token's account.
    if (request.kind?.kind.match(/Scale|Binding|TokenRequest/))
      for (const object of [request.object, request.oldObject]) delete object?.metadata.managedFields;
    if (request.subResource === "token") delete request.object.metadata;
    session.notes.at(-1).request = masked({ ...request, groups: userInfo?.groups });
  };

const autoscaler = {
  kind: "HorizontalPodAutoscaler",
  apiVersion: "autoscaling/v2",
  spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" } },
};
const v1Autoscalers = on("horizontalpodautoscalers", { apiVersions: ["v1"], operations: ["CREATE"] });
const withNuts = [given(CRD), eventually(200, only([], get(nuts("v2"))))];
const named = { metadata: { name: "$name" } };

for (const [phase, hooked] of Object.entries({ mutating, validating })) {
  const sees = (resources, step, ...scene) => [given(...scene), hooked([echo, on(resources)]), shown(step)];
  compare(servers, `a ${phase} webhook sees`, {
    "403 a create": sees("configmaps", create(map(), "?fieldManager=ann&fieldValidation=Strict")),
    "403 a dry run": sees("configmaps", create(map(), "?dryRun=All")),
    "403 a patch": sees("configmaps", merge(MAP, { data: { b: "2" } }), map()),
    "403 an apply that creates": sees("configmaps", apply("ann", map())),
    "403 a delete": sees("configmaps", remove(MAP, { propagationPolicy: "Foreground" }), map()),
    "403 a pod": sees("pods", create(pod())),
    "403 a namespace": sees("namespaces", create(namespace())),
    "403 a status": sees("*/status", merge(`${POD}/status`, { status: { message: "a" } }), pod()),
    "403 a scale": sees(
      "deployments/scale",
      only([], merge(`${DEPLOYMENT}/scale`, { spec: { replicas: 2 } })),
      deployment(),
    ),
    "403 a binding": sees("pods/binding", post(`${POD}/binding`, { ...named, target: { name: "a" } }), pod()),
    "403 an eviction": sees(
      "pods/eviction",
      post(`${POD}/eviction`, { ...named, apiVersion: "policy/v1", kind: "Eviction" }),
      pod(),
    ),
    "403 an exec": sees(
      "pods/exec",
      post(`${POD}/exec?command=a&command=b&stdout=true&container=web`),
      pod(),
    ),
    "403 an attach": sees("pods/attach", post(`${POD}/attach?stdin=true&tty=true`), pod()),
    "403 a port forward": sees("pods/portforward", post(`${POD}/portforward?ports=80,81`), pod()),
    "403 a token": sees(
      "serviceaccounts/token",
      post(`${pathOf({ kind: "ServiceAccount" })}/token`, { spec: { audiences: ["a"] } }),
      { kind: "ServiceAccount" },
    ),
    "403 another version": [hooked([echo, v1Autoscalers]), shown(create(autoscaler))],
    "403 another version of a custom kind": [
      ...withNuts,
      hooked([echo, on("nuts", { apiVersions: ["v1"] })]),
      shown(post(nuts("v2"), nut("v2"))),
    ],
  });

  const answers = (decision, settings = {}) => [hooked([() => decision, settings]), create(map())];
  const says = (decision) => [hooked([() => decision]), verbatim(create(map()))];
  compare(servers, `a ${phase} webhook answers`, {
    "400 no": says(denying()),
    "400 no, with a code of success": says(denying({ code: 200, message: "a" })),
    "409 no, with a reason": says(denying({ code: 409, reason: "Conflict" })),
    "422 no, with causes and a warning": says({
      ...denying({ code: 422, reason: "Invalid", message: "a", details: { causes: [{ field: "b" }] } }),
      warnings: ["c"],
    }),
    "201 yes, with warnings": says({ warnings: ["a", 'b "c"'] }),
    "500 another request": answers({ uid: "other" }),
    "201 another request, in v1beta1": answers(
      { uid: "other" },
      { admissionReviewVersions: ["v9", "v1beta1"] },
    ),
    "500 nonsense": answers(Buffer.from("nonsense")),
    "201 nonsense, to be ignored": answers(Buffer.from("{}"), { failurePolicy: "Ignore" }),
    "400 no, which is not ignored": answers(denying(), { failurePolicy: "Ignore" }),
    "500 never": answers(new Promise(() => undefined), { timeoutSeconds: 1 }),
    "500 with a patch of no type": answers({ ...adding("/data/b", "2"), patchType: undefined }),
  });
}

const refusing = (settings, step = create(map())) => [validating([() => denying(), settings]), step];
const condition = (...expressions) => ({
  matchConditions: expressions.map((expression, index) => ({ name: `c${index}`, expression })),
});
const labelled = { matchLabels: { a: "b" } };

compare(servers, "a webhook is for", {
  "201 other operations": refusing(on("configmaps", { operations: ["UPDATE"] })),
  "201 another scope": refusing(on("configmaps", { scope: "Cluster" })),
  "400 a resource with all its subresources": refusing(on("configmaps/*")),
  "200 no subresource unless it says so": [
    given(pod()),
    ...refusing(on("pods"), merge(`${POD}/status`, { status: { message: "a" } })),
  ],
  "201 no delete that an eviction makes": [
    given(pod()),
    ...refusing(on("pods"), post(`${POD}/eviction`, { ...named, apiVersion: "policy/v1", kind: "Eviction" })),
  ],
  "201 exactly one version": refusing({ ...v1Autoscalers, matchPolicy: "Exact" }, create(autoscaler)),
  "201 other objects": refusing({ objectSelector: labelled }),
  "400 an object that loses its label": [
    given(map({ labels: { a: "b" } })),
    ...refusing({ objectSelector: labelled }, merge(MAP, { metadata: { labels: null } })),
  ],
  "201 other namespaces": refusing({ namespaceSelector: labelled }),
  "400 a new namespace, by its own labels": refusing(
    { ...on("namespaces"), namespaceSelector: labelled },
    create(namespace({ a: "b" })),
  ),
  "400 the whole cluster, whatever its namespaces": refusing(
    { ...on("clusterroles"), namespaceSelector: labelled },
    create({ kind: "ClusterRole" }),
  ),
  "201 no configuration": refusing(
    on("mutatingwebhookconfigurations"),
    create({ kind: "MutatingWebhookConfiguration" }),
  ),
  "422 nothing that is invalid": refusing({}, create(map({}, { data: { "a b": "" } }))),
  "400 a condition that holds": refusing(
    condition("object.data.a == '1' && authorizer.path('/a').check('get').allowed()"),
  ),
  "201 one that fails and one that is false": refusing(condition("object.none == 1", "false")),
  "403 one that fails": refusing(condition("object.none == 1")),
  "201 one that fails, to be ignored": refusing({
    ...condition("object.none == 1"),
    failurePolicy: "Ignore",
  }),
});

const patches = (patch, settings = {}, step = create(map())) => [mutating([() => patch, settings]), step];
const appending =
  (letter) =>
  ({ object }) =>
    object && adding("/data/a", object.data.a + letter);
const again = { reinvocationPolicy: "IfNeeded" };

compare(servers, "a webhook patches", {
  "201 data": patches(adding("/data/b", "2")),
  "201 nothing": patches(patching()),
  "201 a field that doesn't exist": patches(adding("/other", "2")),
  "201 the name": patches(adding("/metadata/name", "renamed")),
  "422 into something invalid": patches(adding("/data/a b", "2")),
  "500 into a wrong type": patches(adding("/data/b", 2)),
  "500 a missing path, and that is not ignored": patches(adding("/none/b", "2"), { failurePolicy: "Ignore" }),
  "500 a delete": [given(map()), ...patches(adding("/data/b", "2"), {}, remove(MAP))],
  "200 an update": [given(map()), ...patches(adding("/data/b", "2"), {}, merge(MAP, { data: { c: "3" } }))],
  "201 a sidecar in": patches(
    adding("/spec/containers/-", { ...CONTAINER, name: "side" }),
    on("pods"),
    create(pod()),
  ),
  "200 a scale": [
    given(deployment()),
    ...patches(
      adding("/spec/replicas", 7),
      on("deployments/scale"),
      only(["spec"], merge(`${DEPLOYMENT}/scale`, { spec: { replicas: 2 } })),
    ),
  ],
  "201 another version": patches(
    adding("/spec/targetCPUUtilizationPercentage", 7),
    v1Autoscalers,
    create(autoscaler),
  ),
  "201 another version of a custom kind": [
    ...withNuts,
    ...patches(
      patching(
        { op: "remove", path: "/shell" },
        { op: "add", path: "/size", value: 3 },
        { op: "add", path: "/other", value: 3 },
      ),
      on("nuts", { apiVersions: ["v1"] }),
      post(nuts("v2"), nut("v2", { shell: "soft" })),
    ),
  ],
  "201 in order": [mutating([appending("x")], [appending("y")]), create(map())],
  "201 again after another": [
    mutating([appending("x"), again], [appending("y")], [appending("z"), again]),
    create(map()),
  ],
  "201 not again after itself": [mutating([appending("x")], [appending("y"), again]), create(map())],
  "400 a label that the next one is for": [
    mutating([() => adding("/metadata/labels/a", "b")], [() => denying(), { objectSelector: labelled }]),
    create(map()),
  ],
  "500 though it only validates": [validating([() => adding("/data/b", "2")]), create(map())],
});
