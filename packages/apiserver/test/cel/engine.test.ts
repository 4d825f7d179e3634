import {
  Allowance,
  BOOL,
  Budget,
  compile,
  DYN,
  optionalOf,
  OverBudget,
  typeOfSchema,
} from "../../src/cel/engine";
import { FAILURES, MISTAKES, NEWER_TRUTHS, TRUTHS } from "./expressions";

const aBudget = (total?) => new Budget(new Allowance(), total);
const run = (source, self?) => compile(source, { self: DYN }, BOOL).run({ self }, aBudget());

test.each([...TRUTHS, ...NEWER_TRUTHS])("%s", (source) => expect(run(source)).toBe(true));

test.each(FAILURES)("%s fails", (source, message) => {
  const program = compile(source, {}, BOOL);
  expect(() => program.run({}, aBudget())).toThrow(message);
});

test.each(MISTAKES)("%s doesn't compile", (source, message) => {
  expect(() => compile(source, {}, BOOL)).toThrow(message);
});

const text = { type: "string" };
const integer = { type: "integer" };
const object = (properties) => ({ type: "object", properties });
const array = (items, more = {}) => ({ type: "array", items, ...more });
const set = array(integer, { "x-kubernetes-list-type": "set" });
const keyed = array(object({ k: text, v: integer }), {
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["k"],
});
const [a1, a2, b1] = [
  { k: "a", v: 1 },
  { k: "a", v: 2 },
  { k: "b", v: 1 },
];

describe("values typed by a schema", () => {
  test.each([
    ["self / 2.0 == 0.5", { type: "number" }, 1],
    ["self / 2 == 0", integer, 1],
    ["self == b'hi'", { ...text, format: "byte" }, "aGk="],
    ["self == duration('25h')", { ...text, format: "duration" }, "1d1h"],
    ["self < oldSelf", { ...text, format: "date-time" }, "2024-01-01T01:00:00+02:00", "2024-01-01T00:00:00Z"],
    ["self.getFullYear() == 2024", { ...text, format: "date" }, "2024-05-06"],
    ["type(self) == int && oldSelf == '5%'", { "x-kubernetes-int-or-string": true }, 5, "5%"],
    ["self.__namespace__ == self.namespace", object({ namespace: text }), { namespace: "a" }],
    ["self.a__dash__b__dot__c == 1", object({ "a-b.c": integer }), { "a-b.c": 1 }],
    ["!has(self.a) && !has(self.constructor)", object({ a: text, constructor: text }), { a: null }],
    ["self == oldSelf && self + [2, 3] == [3, 2, 1]", set, [1, 2], [2, 1]],
    ["self != oldSelf", array(integer), [1, 2], [2, 1]],
    ["self == oldSelf", keyed, [a1, b1], [b1, a1]],
    ["self != oldSelf && (self + oldSelf).map(x, x.v) == [2, 1]", keyed, [a1, b1], [b1, a2]],
    ["self != oldSelf", object({}), { unknown: 1 }, { unknown: 2 }],
  ])("%s", (...[source, schema, self, oldSelf]) => {
    const type = typeOfSchema(schema);
    expect(compile(source, { self: type, oldSelf: type }, BOOL).run({ self, oldSelf }, aBudget())).toBe(true);
  });

  test("a resource shows its name, and no other metadata", () => {
    const self = typeOfSchema(object({}), true);
    expect(compile("self.kind + self.metadata.name", { self }).type.name).toBe("string");
    expect(() => compile("\n has(self.metadata.labels)", { self })).toThrow(
      /:2:\d+: undefined field 'labels'/,
    );
  });

  test("an optional variable may be absent", () => {
    const program = compile("oldSelf.orValue(7)", { self: DYN, oldSelf: optionalOf(DYN) });
    expect([program.run({}, aBudget()), program.run({ oldSelf: 1 }, aBudget())]).toEqual([7n, 1n]);
    expect([program.uses("self"), program.uses("oldSelf")]).toEqual([false, true]);
  });
});

test.each([
  ["self.all(x, x == 5)", array(integer), true],
  ["self.all(x, self.all(y, x == y))", array(integer), false],
  ["self.all(x, self.all(y, x == y))", array(integer, { maxItems: 1000 }), true],
  ["self.all(x, isURL(x))", array(text, { maxItems: 100 }), true],
  ["self.all(x, x.contains('a string'))", array(text), false],
  ["self.all(x, x.contains('a string'))", array({ ...text, maxLength: 10 }, { maxItems: 25 }), true],
])("the estimate of %s over %j is within the limit: %s", (source, schema, fits) => {
  expect(compile(source, { self: typeOfSchema(schema) }).estimatedCost <= 10_000_000).toBe(fits);
});

describe("the budget", () => {
  const doubled = (start, step) => `[${start}]${`.map(x, ${step})`.repeat(60)}`;
  const numbers = Array.from({ length: 5000 }, (_, index) => index);

  test.each([
    ["nested loops", "self.all(x, self.all(y, true)) || true", numbers],
    ["errors that are passed over", "self.exists(x, self.exists(y, y.z))", numbers],
    ["a string that doubles", `${doubled("'a'", "x + x")} == []`],
    ["a list that doubles", `${doubled("[1]", "x + x")} == []`],
    ["a tree that doubles", `${doubled("dyn(1)", "dyn([x, x])")}.all(x, x == x)`],
    ["a replacement", "self.replace('a', self) == ''", "a".repeat(100_000)],
    ["a short pattern with a long program", "self.matches('[ab]{1000}c')", "a".repeat(1_000_000)],
    ["a long range", "lists.range(9000000000000).sum() == 0"],
  ])("stops %s", (...[, source, self]) => expect(() => run(source, self)).toThrow(OverBudget));

  test("lets a pattern finish that would make other matchers backtrack", () => {
    expect(run("self.matches('^(a+)+$')", `${"a".repeat(10_000)}!`)).toBe(false);
  });

  test("is shared by the runs that it is given to", () => {
    const budget = aBudget(30_000);
    const program = compile("self.all(x, x >= 0)", { self: DYN });
    expect(program.run({ self: numbers }, budget)).toBe(true);
    expect(() => program.run({ self: numbers }, budget)).toThrow(OverBudget);
  });

  test.each(["!".repeat(90_000) + "true", "(".repeat(5000), "1" + "+1".repeat(45_000), "a".repeat(200_000)])(
    "a huge expression is refused (%#)",
    (source) => expect(() => compile(source, {})).toThrow(/too deeply|Exceeded|at most/),
  );
});
