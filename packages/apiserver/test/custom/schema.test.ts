import fc from "fast-check";
import { Allowance } from "../../src/cel/allowance";
import { validateCustomObject } from "../../src/custom/checks";
import { Patterns } from "../../src/custom/checks/patterns";
import { validateSchema } from "../../src/custom/checks/schema";
import { compileJsonPath } from "../../src/custom/json-path";
import { applyDefaults } from "../../src/custom/schema/defaults";
import { rootNode } from "../../src/custom/schema/node";
import { prune } from "../../src/custom/schema/prune";
import { compareVersions } from "../../src/custom/version-order";
import { Field } from "../../src/validation/field";
import { causesOf, objectOf, OPEN } from "./fixture";

const [TEXT, COUNT] = [{ type: "string" }, { type: "integer" }];
const listOf = (items, more = {}) => ({ type: "array", items, ...more });
const ruled = (schema, ...rules) => ({
  ...schema,
  "x-kubernetes-validations": rules.map((rule) => (rule.rule ? rule : { rule })),
});
const KEYED = { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], maxItems: 9 };
const rootOf = (spec) => rootNode(objectOf({ spec }));
const SLOW_PATTERN = "a[ab]{1000}[cd]";
/** Never repeats itself, so a matcher can't reuse the states that it has been in. */
const UNEVEN_TEXT = Array.from({ length: 60_000 }, (_, n) => n.toString(2))
  .join("")
  .replaceAll("0", "a")
  .replaceAll("1", "b");
const RULE = "x-kubernetes-validations[0].rule";

test.each([
  ["a plain schema", objectOf({ a: { ...TEXT, default: "a" } }), []],
  ["no type", objectOf({ a: {} }), ["Required .properties[a].type"]],
  ["a type in an alternative", { ...TEXT, oneOf: [TEXT] }, ["Forbidden .oneOf[0].type"]],
  ["a reference", { $ref: "#/a" }, ["Forbidden .$ref"]],
  ["a default that is invalid", { ...COUNT, minimum: 1, default: 0 }, ["Invalid .default"]],
  ["a default that would be pruned", objectOf({}, { default: { a: 1 } }), ["Invalid .default"]],
  [
    "a key that may be missing",
    listOf(objectOf({ name: TEXT }), KEYED),
    ["Required .items.properties[name].default"],
  ],
  ["a look-ahead", { ...TEXT, pattern: "(?=a)" }, ["Invalid .pattern"]],
  [
    "a pattern that repeats too much",
    { ...TEXT, pattern: `(${"[a-z]".repeat(1000)}){1000}` },
    ["Invalid .pattern"],
  ],
  [
    "a short pattern that is slow to compile",
    { ...TEXT, pattern: `(?i)${String.raw`[B-\x{1e900}]`.repeat(700)}` },
    ["Invalid .pattern"],
  ],
  ["braces that repeat nothing", { ...TEXT, pattern: String.raw`[{99999}]\{99999}\x{10000}` }, []],
  ["a rule with a wrong type", ruled(TEXT, "self > 1"), [`Invalid .${RULE}`]],
  [
    "a rule that costs too much",
    ruled(listOf(COUNT, { maxItems: 2000 }), "self.all(a, self.all(b, a <= b))"),
    [`Forbidden .${RULE}`],
  ],
  [
    "the past of an item without keys",
    listOf(ruled(COUNT, "self == oldSelf"), { maxItems: 9 }),
    [`Invalid .items.${RULE}`],
  ],
])("a CRD with %s", (_name, spec, expected) => {
  const causes = Field.collect((root) =>
    validateSchema(objectOf({ spec }), false, new Patterns(), new Allowance(), root),
  );
  expect(causesOf(causes).map((cause) => cause.replace("properties[spec]", ""))).toEqual(expected);
});

const judge = (schema, spec, old?) =>
  Field.collect((root) =>
    validateCustomObject(
      { root: rootOf(schema) },
      { spec },
      old === undefined ? undefined : { spec: old },
      root,
    ),
  );
const NAMED = listOf(
  objectOf({ name: TEXT, size: ruled({ ...COUNT, maximum: 5 }, "self >= oldSelf") }),
  KEYED,
);

test.each([
  ["a wrong type", listOf(COUNT), [1, 1.5], undefined, ["TypeInvalid spec[1]"]],
  [
    "a missing field",
    objectOf({}, { required: ["constructor"] }),
    {},
    undefined,
    ["Required spec.constructor"],
  ],
  ["three wide characters", { ...TEXT, maxLength: 3 }, "😀😀😀", undefined, []],
  ["a day that isn't", { ...TEXT, format: "date" }, "2021-02-29", undefined, ["TypeInvalid spec"]],
  [
    "a duration in words",
    ruled({ ...TEXT, format: "duration" }, "self == duration('49h')"),
    "2 days 1 hour",
    undefined,
    [],
  ],
  [
    "a text that would make a backtracking matcher hang",
    { ...TEXT, pattern: "^(a+)+$" },
    `${"a".repeat(5000)}!`,
    undefined,
    ["Invalid spec"],
  ],
  ["a repeated key", NAMED, [{ name: "a" }, { name: "a" }], undefined, ["Duplicate spec[1]"]],
  [
    "no fitting alternative",
    { ...COUNT, anyOf: [{ maximum: 1 }, { minimum: 5 }] },
    3,
    undefined,
    ["Invalid <nil>", "Invalid spec"],
  ],
  [
    "an old fault that it keeps",
    NAMED,
    [{ name: "b" }, { name: "a", size: 9 }],
    [{ name: "a", size: 9 }],
    [],
  ],
  [
    "an old fault that it changes",
    NAMED,
    [{ name: "a", size: 10 }],
    [{ name: "a", size: 9 }],
    ["Invalid spec[0].size"],
  ],
  [
    "a step back",
    NAMED,
    [
      { name: "b", size: 0 },
      { name: "a", size: 1 },
    ],
    [{ name: "a", size: 2 }],
    ["Invalid spec[1].size"],
  ],
  [
    "no past, where that is optional",
    ruled(COUNT, { rule: "oldSelf.hasValue()", optionalOldSelf: true }),
    1,
    undefined,
    ["Invalid spec"],
  ],
])("an object with %s", (_name, schema, spec, old, expected) => {
  expect(causesOf(judge(schema, spec, old))).toEqual(expected);
});

test("a rule chooses its message, reason and field, and falls back if its message can't be made", () => {
  const rule = {
    rule: "self.a__dash__b < 2",
    message: "too many",
    reason: "FieldValueForbidden",
    fieldPath: "['a-b']",
  };
  const schema = ruled(
    objectOf({ "a-b": COUNT, other: TEXT }),
    { ...rule, messageExpression: "'has ' + string(self.a__dash__b)" },
    { ...rule, messageExpression: "self.other" },
  );
  expect(judge(schema, { "a-b": 3 })).toEqual(
    ["has 3", "too many"].map((text) => ({
      reason: "FieldValueForbidden",
      field: "spec.a-b",
      message: `Forbidden: ${text}`,
    })),
  );
});

test.each([
  [
    "a rule",
    ruled(listOf(COUNT), "self.all(a, self.all(b, a == b))", "false"),
    Array(2000).fill(1),
    /cost limit/,
  ],
  ["a pattern", { ...TEXT, pattern: SLOW_PATTERN }, UNEVEN_TEXT, /processor time/],
  ["a pattern under a `not`", { ...TEXT, not: { pattern: SLOW_PATTERN } }, UNEVEN_TEXT, /processor time/],
])("%s is cut off", (_name, schema, spec, message) => {
  expect(judge(schema, spec)).toEqual([
    expect.objectContaining({ field: "spec", message: expect.stringMatching(message) }),
  ]);
});

test("pruning keeps what the schema knows, and defaults fill what is absent or null", () => {
  const root = rootOf(
    objectOf({
      size: { ...COUNT, default: 1 },
      note: TEXT,
      maybe: { ...TEXT, nullable: true, default: "a" },
      free: { ...OPEN, properties: { known: objectOf({}) } },
      pod: { ...OPEN, "x-kubernetes-embedded-resource": true },
    }),
  );
  const spec = {
    size: null,
    note: null,
    maybe: null,
    other: 1,
    free: { a: { b: null }, known: { c: 1 } },
    pod: { metadata: { d: 1 } },
  };
  const { object, unknownFields } = prune(root, { kind: "A", spec });
  applyDefaults(root, object);
  expect(object).toEqual({
    kind: "A",
    spec: { size: 1, maybe: null, free: { a: { b: null }, known: {} }, pod: { metadata: {} } },
  });
  expect(unknownFields).toEqual(["spec.free.known.c", "spec.other", "spec.pod.metadata.d"]);
});

test.each([
  ["value", { a: { ...TEXT, default: "a".repeat(100_000) } }],
  ["key", { ["a".repeat(100_000)]: { ...COUNT, default: 1 } }],
])("a default with a long %s can't make an object of any size", (_name, properties) => {
  const root = rootOf(listOf(objectOf(properties)));
  expect(() => applyDefaults(root, { spec: Array.from({ length: 100 }, () => ({})) })).toThrow(
    /more than 3145728 bytes/,
  );
});

test("any value is pruned for good in one pass, and then judged without a fault", () => {
  const schema = objectOf({
    a: NAMED,
    b: { type: "object", additionalProperties: ruled(COUNT, "self > 0") },
    c: OPEN,
  });
  const root = rootOf(schema);
  const anything = fc.dictionary(fc.constantFrom("a", "b", "c", "d", "__proto__"), fc.jsonValue());
  fc.assert(
    fc.property(anything, anything, (spec, old) => {
      const { object } = prune(root, { spec });
      expect(prune(root, object)).toEqual({ object, unknownFields: [] });
      for (const { field } of judge(schema, object.spec, old)) expect(field).toMatch(/^(spec\.[abc]|<nil>)/);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  [".list[1].n", 2],
  [".list[-1:].type", "b]"],
  [".list[*].n", 1],
  ['.list[?(@.type == "b]")].n', 2],
  [".list[?(@.n>=2)].type", "b]"],
  [".list[?(@.on)].n", 2],
  [String.raw`.a\.b`, "dotted"],
  [".['a.b']", "dotted"],
  ["..on", false],
  [".constructor", undefined],
  [".list[9].n", undefined],
])("the JSONPath %s", (path, expected) => {
  const list = [
    { type: "a", n: 1 },
    { type: "b]", n: 2, on: false },
  ];
  expect(compileJsonPath(path)({ "a.b": "dotted", list })).toBe(expected);
});

test.each([".a[", ".a[b]", ".a[?(b)]", ".a[?(@.b==)]"])("%s is no JSONPath", (path) => {
  expect(compileJsonPath(path)).toBeUndefined();
});

test("versions are ordered by maturity, and then newest first", () => {
  const ordered = ["v10", "v2", "v11beta2", "v3beta10", "v3beta1", "v12alpha1", "a", "foo"];
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
});
