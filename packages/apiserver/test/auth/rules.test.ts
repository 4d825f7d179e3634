import fc from "fast-check";
import { firstUncovered, pathRule, rule, ruleAllows } from "../../src/auth/rbac/rules";

const pods = { verb: "get", group: "", resource: "pods" };

test.each([
  [rule("get", "", "pods"), pods, true],
  [rule("*", "*", "*"), { ...pods, subresource: "log" }, true],
  [rule("get", "", "pods"), { ...pods, subresource: "log" }, false],
  [rule("get", "", "*/log"), { ...pods, subresource: "log" }, true],
  [rule("get", "", "*/log"), pods, false],
  [rule("get", "", "pods/*"), { ...pods, subresource: "log" }, false],
  [rule("get", "apps", "pods"), pods, false],
  [rule("get", "", "pods", "a"), { ...pods, name: "a" }, true],
  [rule("get", "", "pods", "a"), pods, false],
  [rule("get", "", "pods", "*"), { ...pods, name: "a" }, false],
  [rule("*", "*", "*"), { verb: "get", path: "/metrics" }, false],
  [pathRule("*", "*"), pods, false],
  [pathRule("get", "/apis/*"), { verb: "get", path: "/apis/apps" }, true],
  [pathRule("get", "/apis"), { verb: "get", path: "/apis/apps" }, false],
])("%j on %j: %s", (policyRule, access, allowed) => expect(ruleAllows(policyRule, access)).toBe(allowed));

test("rules are covered exactly when they allow nothing more", () => {
  const some = (...values: string[]) => fc.subarray(values, { minLength: 1, maxLength: 2 });
  const aRule = fc.record({
    verbs: some("get", "list", "*"),
    apiGroups: some("", "*"),
    resources: some("pods", "pods/log", "*/log", "*"),
    resourceNames: fc.option(some("a", "b"), { nil: undefined, freq: 2 }),
  });
  // Each list has a value that no rule names, which only a wildcard reaches.
  const accesses = ["get", "list", "other"].flatMap((verb) =>
    ["", "other"].flatMap((group) =>
      ["pods", "other"].flatMap((resource) =>
        [undefined, "log", "other"].flatMap((subresource) =>
          [undefined, "a", "b"].map((name) => ({ verb, group, resource, subresource, name })),
        ),
      ),
    ),
  );
  const property = fc.property(fc.array(aRule, { maxLength: 4 }), aRule, (held, wanted) => {
    const gains = accesses.some(
      (access) => ruleAllows(wanted, access) && !held.some((own) => ruleAllows(own, access)),
    );
    expect(firstUncovered(held, [wanted]) !== undefined).toBe(gains);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
