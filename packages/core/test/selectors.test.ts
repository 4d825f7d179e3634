import fc from "fast-check";
import {
  formatLabelSelector,
  matchesFields,
  matchesLabels,
  parseFieldSelector,
  parseLabelSelector,
  SelectorError,
} from "../src";

const OBJECTS = {
  a: { env: "a", rank: "2" },
  b: { env: "b", rank: "10" },
  blank: { env: "" },
  none: undefined,
};

test.each([
  ["", "a b blank none"],
  ["env=a", "a"],
  [" env == a ", "a"],
  ["env=", "blank"],
  ["env!=a", "b blank none"],
  ["env in (a, b)", "a b"],
  ["env notin (a)", "b blank none"],
  ["env", "a b blank"],
  ["!env", "none"],
  ["rank>2", "b"],
  ["rank<10", "a"],
  ["env,env!=a,rank", "b"],
  ["constructor", ""],
])("the label selector %j takes %j", (selector, taken) => {
  const requirements = parseLabelSelector(selector);
  expect(
    Object.keys(OBJECTS)
      .filter((name) => matchesLabels(requirements, OBJECTS[name]))
      .join(" "),
  ).toBe(taken);
});

test.each(["=a", "env in a", "env in (a", "env=a,", ",", "env=a b", "rank>x", "a/b/c", "env=-a", "!env=a"])(
  "the label selector %j is refused",
  (selector) => expect(() => parseLabelSelector(selector)).toThrow(SelectorError),
);

test("a printed label selector takes the same objects", () => {
  const key = fc.constantFrom("a", "example.com/b", "in");
  const value = fc.constantFrom("", "x", "notin");
  const requirement = fc.oneof(
    fc.record({ key, operator: fc.constantFrom("Exists", "DoesNotExist") }),
    fc.record({
      key,
      operator: fc.constantFrom("In", "NotIn"),
      values: fc.array(value, { minLength: 1, maxLength: 3 }),
    }),
  );
  const property = fc.property(
    fc.array(requirement, { maxLength: 3 }),
    fc.dictionary(key, value),
    (requirements, labels) => {
      expect(matchesLabels(parseLabelSelector(formatLabelSelector(requirements)), labels)).toBe(
        matchesLabels(requirements, labels),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ["", true],
  ["node=", true],
  ["node!=", false],
  ["phase==Running,node!=a", true],
  ["phase=Running,node=a", false],
  [String.raw`odd=a\,b\=c`, true],
])("the field selector %j is %s", (selector, matches) => {
  const fields = { node: "", phase: "Running", odd: "a,b=c" };
  expect(matchesFields(parseFieldSelector(selector), (name) => fields[name])).toBe(matches);
});

test.each(["phase", "a=b=c", String.raw`a=\x`])("the field selector %j is refused", (selector) => {
  expect(() => parseFieldSelector(selector)).toThrow(SelectorError);
});
