import { FAILURES, MISTAKES, TRUTHS } from "../packages/apiserver/test/cel/expressions";
import { rule } from "../packages/apiserver/test/hooks/webhook-server";
import { compare } from "./harness/cases";
import { CRD, inForce, nut, nuts, OWN, PROBED, verbatim } from "./harness/hooks";
import { MAP, map } from "./harness/objects";
import { useServers } from "./harness/servers";
import { create, eventually, get, given, only, post, remove } from "./harness/steps";

const servers = useServers({ controllers: false });

const policy = (spec, name = "$name") => ({
  kind: "ValidatingAdmissionPolicy",
  metadata: { name },
  spec: {
    matchConstraints: { resourceRules: [rule("configmaps")] },
    ...spec,
    matchConditions: [OWN, ...(spec.matchConditions ?? [])],
  },
});
const binding = (spec, name = "$name") => ({
  kind: "ValidatingAdmissionPolicyBinding",
  metadata: { name },
  spec: { policyName: name, validationActions: ["Deny"], ...spec },
});
const probe = {
  matchConstraints: { resourceRules: PROBED },
  validations: [{ expression: "false", reason: "RequestEntityTooLarge" }],
};
const enforce = (spec, bound = {}) =>
  inForce(413, policy(spec), binding(bound), policy(probe, "$name-probe"), binding({}, "$name-probe"));

const holding = (...expressions) => ({ validations: expressions.map((expression) => ({ expression })) });
const offer = create(map(), "?dryRun=All");
const judges = (spec, bound?) => [enforce(spec, bound), verbatim(offer)];
const refuses = (validation, bound?) =>
  judges({ validations: [{ expression: "false", ...validation }] }, bound);

compare(servers, "a policy", {
  "422 refuses": refuses({}),
  "403 gives its reason and message": refuses({ reason: "Forbidden", message: " no " }),
  "422 makes its message": refuses({ message: "no", messageExpression: "'a is ' + string(object.data.a)" }),
  "422 fails to make its message": refuses({ message: "no", messageExpression: "string(object.none)" }),
  "201 warns": refuses({}, { validationActions: ["Warn", "Audit"] }),
  "201 is bound to other objects": refuses(
    {},
    { matchResources: { objectSelector: { matchLabels: { a: "b" } } } },
  ),
  "201 is bound to other names": refuses(
    {},
    { matchResources: { resourceRules: [rule("*", { resourceNames: ["a"] })] } },
  ),
  "201 excludes": refuses({}, { matchResources: { excludeResourceRules: [rule("configmaps")] } }),
  "422 fails": judges(holding("object.none == 1")),
  "201 fails, to be ignored": judges({ ...holding("object.none == 1"), failurePolicy: "Ignore" }),
  "201 fails, and only warns": judges(holding("object.none == 1"), { validationActions: ["Warn"] }),
  "422 has a condition that fails": judges({
    ...holding("true"),
    matchConditions: [{ name: "a", expression: "object.none == 1" }],
  }),
  "201 has variables, of which one would fail": judges({
    variables: [
      { name: "a", expression: "int(object.data.a)" },
      { name: "b", expression: "variables.a + 1" },
      { name: "unread", expression: "1 / 0" },
    ],
    ...holding("variables.b == 2"),
  }),
  "201 sees the request": judges(
    holding(
      "oldObject == null && request.operation == 'CREATE' && request.dryRun && request.kind.kind == 'ConfigMap'",
      "namespaceObject.metadata.name == request.namespace && 'system:masters' in request.userInfo.groups",
      "authorizer.requestResource.check('delete').allowed()",
      "!authorizer.serviceAccount('a', 'b').group('').resource('pods').namespace('a').check('get').allowed()",
    ),
  ),
  "422 sees a delete": [
    given(map()),
    enforce(holding("object != null || oldObject.data.a != '1'")),
    verbatim(remove(MAP)),
  ],
});

const secret = (name, most) => ({ kind: "Secret", metadata: { name, labels: { of: "$name", most } } });
const bySecret = {
  paramKind: { apiVersion: "v1", kind: "Secret" },
  ...holding("int(object.data.a) <= int(params.metadata.labels.most)"),
};
const ref = (paramRef) => ({ paramRef: { parameterNotFoundAction: "Deny", ...paramRef } });
const all = { selector: { matchLabels: { of: "$name" } } };

compare(servers, "a policy's parameters", {
  "201 are met": [
    given(secret("$name", "1")),
    enforce(bySecret, ref({ name: "$name" })),
    eventually(201, offer),
  ],
  "422 are not all met": [
    given(secret("$name", "1"), secret("$name-2", "0")),
    ...judges(bySecret, ref({ ...all, namespace: "$ns" })),
  ],
  "422 are missing": judges(bySecret, { ...ref(all), validationActions: ["Warn"] }),
  "201 may be missing": judges(bySecret, ref({ name: "none", parameterNotFoundAction: "Allow" })),
  "201 are null without a reference": judges({ ...bySecret, ...holding("params == null") }),
  "422 are of no known kind": [
    enforce({ ...bySecret, paramKind: { apiVersion: "example.com/v1", kind: "None" } }, ref(all)),
    offer,
  ],
  "201 are of a custom kind": [
    given(CRD),
    eventually(200, only([], get(nuts("v2")))),
    given(post(nuts("v1"), nut("v1", { size: 2 }))),
    enforce(
      { paramKind: { apiVersion: "$name.example.com/v2", kind: "Nut" }, ...holding("params.size == 2") },
      ref({ name: "$name" }),
    ),
    eventually(201, offer),
  ],
});

const compiles = (expression) => create(policy(holding(expression)), "?dryRun=All");

compare(servers, "CEL", {
  ...Object.fromEntries(TRUTHS.map((expression) => [`201 compiles ${expression}`, compiles(expression)])),
  "201 finds them all true": judges(holding(...TRUTHS), { validationActions: ["Warn"] }),
  ...Object.fromEntries(MISTAKES.map(([expression]) => [`422 refuses ${expression}`, compiles(expression)])),
  // Only if each of them fails is there no verdict at all.
  "422 fails on each": [
    enforce(holding(FAILURES.map(([each]) => `(${each}) || !(${each})`).join(" || "))),
    offer,
  ],
});
