import { DEFAULT_POLICY, ruleFor } from "../../src/audit/policy";
import { parsePolicy } from "../../src/audit/policy-file";

const policyOf = (rules, more = {}) =>
  parsePolicy({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules, ...more });
const ann = { username: "ann", groups: ["staff"] };
const getPod = { verb: "get", group: "", resource: "pods", namespace: "web", name: "a" };
const getLog = { ...getPod, subresource: "log" };
const getPath = { verb: "get", path: "/healthz/ping" };
const ofResources = (...resources) => ({ resources: [{ resources }] });

test.each([
  [{}, getPath, true],
  [{ users: ["ann"], userGroups: ["staff"], verbs: ["get"], namespaces: ["web"] }, getPod, true],
  [{ users: ["bob"] }, getPod, false],
  [{ userGroups: ["admins"] }, getPod, false],
  [{ verbs: ["list"] }, getPod, false],
  [{ namespaces: [""] }, getPod, false],
  [{ namespaces: [""] }, { ...getPod, namespace: undefined }, true],
  [{ namespaces: [""] }, getPath, false],
  [ofResources("pods"), getPod, true],
  [ofResources("pods"), getLog, false],
  [ofResources("pods/log"), getLog, true],
  [ofResources("pods/*"), getLog, true],
  [ofResources("*/log"), getLog, true],
  [ofResources("*/log"), getPod, false],
  [{ resources: [{ group: "apps" }] }, getPod, false],
  [{ resources: [{ resources: ["pods"], resourceNames: ["b"] }] }, getPod, false],
  [{ nonResourceURLs: ["/healthz*"] }, getPath, true],
  [{ nonResourceURLs: ["/healthz"] }, getPath, false],
  [{ nonResourceURLs: ["*"] }, getPod, false],
])("%j against %j is %s", (rule, access, matches) => {
  expect(ruleFor(policyOf([{ level: "Request", ...rule }]), ann, access) !== undefined).toBe(matches);
});

test("the first rule counts, with the policy's omitted stages and its own", () => {
  const rules = [{ level: "Request", omitStages: ["Panic"] }, { level: "None" }];
  expect(ruleFor(policyOf(rules, { omitStages: ["RequestReceived"] }), ann, getPod)).toMatchObject({
    level: "Request",
    omitStages: ["RequestReceived", "Panic"],
  });
});

test.each([
  [[], "rules must not be empty"],
  [[{}], "rules[0].level is missing"],
  [[{ level: "All" }], "rules[0].level must be None or Metadata"],
  [[{ level: "None", user: ["ann"] }], "rules[0].user is no field"],
  [[{ level: "None", verbs: "get" }], "rules[0].verbs must be a list"],
  [[{ level: "None", nonResourceURLs: ["/a*b"] }], "only at its end"],
  [[{ level: "None", nonResourceURLs: ["*"], namespaces: ["a"] }], "beside resources or namespaces"],
])("refuses %j", (rules, message) => expect(() => policyOf(rules)).toThrow(message));

const node = { username: "system:node:a", groups: ["system:nodes"] };
test.each([
  ["a user's read", ann, getPod, "Metadata"],
  ["a probe", undefined, getPath, "None"],
  ["a node's read", node, getPod, "None"],
  ["a node's read of a Secret", node, { ...getPod, resource: "secrets" }, "Metadata"],
  ["a node's report", node, { ...getPod, verb: "patch", subresource: "status" }, "None"],
  ["a node's delete", node, { ...getPod, verb: "delete" }, "Metadata"],
])("by default, %s", (_name, user, access, level) => {
  expect(ruleFor(DEFAULT_POLICY, user, access).level).toBe(level);
});
