import fc from "fast-check";
import { applyPatch } from "../../src/patch/patch";
import { structNamed } from "../../src/schema/table";

function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** The inputs are frozen, so a patch that changes one throws. */
const patch = (type, original, changes, struct = "Container") =>
  applyPatch(type, frozen(original), frozen(changes), structNamed(struct));

function codeOf(run) {
  try {
    run();
    return 200;
  } catch (error) {
    return error.code ?? error;
  }
}

describe("JSON patch", () => {
  const original = { a: [1, 2], "b/~": { c: 3 } };

  test.each([
    { op: "add", path: "/a/1", value: 9, want: { a: [1, 9, 2] } },
    { op: "add", path: "/a/-", value: 9, want: { a: [1, 2, 9] } },
    { op: "remove", path: "/a/-1", want: { a: [1] } },
    { op: "replace", path: "/b~1~0/c", value: 4, want: { "b/~": { c: 4 } } },
    { op: "replace", path: "/new", value: 4, want: { new: 4 } },
    { op: "move", from: "/a/0", path: "/a/1", want: { a: [2, 1] } },
    { op: "copy", from: "/a", path: "/d", want: { d: [1, 2] } },
    { op: "test", path: "/a", value: [1, 2], want: {} },
    { op: "test", path: "/absent", value: null, want: {} },
  ])("$op at $path", ({ want, ...operation }) => {
    expect(patch("json", original, [operation])).toEqual({ ...original, ...want });
  });

  const deep = JSON.parse("[".repeat(150) + "]".repeat(150));
  test.each([
    { name: "no list", code: 400, changes: { op: "add" } },
    { name: "an unknown op", code: 422, changes: [{ op: "frob", path: "/a" }] },
    { name: "no path", code: 422, changes: [{ op: "remove" }] },
    { name: "a failed test", code: 422, changes: [{ op: "test", path: "/a/0", value: 2 }] },
    { name: "a missing parent", code: 422, changes: [{ op: "add", path: "/x/y", value: 1 }] },
    { name: "a missing key", code: 422, changes: [{ op: "remove", path: "/constructor" }] },
    { name: "an index past the end", code: 422, changes: [{ op: "add", path: "/a/3", value: 1 }] },
    {
      name: "a way through the prototype",
      code: 422,
      changes: [{ op: "add", path: "/__proto__/x", value: 1 }],
    },
    { name: "too many operations", code: 413, changes: Array(10_001).fill({ op: "test", path: "/x" }) },
    { name: "doubling copies", code: 422, changes: Array(60).fill({ op: "copy", from: "/a", path: "/a/-" }) },
    {
      name: "growing depth",
      code: 422,
      changes: ["/a", `/a${"/0".repeat(150)}`].map((path) => ({ op: "add", path, value: deep })),
    },
    {
      name: "endless shifting",
      code: 422,
      changes: [
        { op: "add", path: "/a", value: Array(100_000).fill(0) },
        ...Array(9000).fill({ op: "remove", path: "/a/0" }),
      ],
    },
  ])("refuses $name with $code", ({ code, changes }) => {
    expect(codeOf(() => patch("json", original, changes))).toBe(code);
  });
});

test("a merge patch merges objects, replaces lists and deletes by null", () => {
  const original = { a: { b: 1, c: 2 }, env: [{ name: "A" }], d: 1 };
  expect(patch("merge", original, { a: { b: null }, env: [{ name: "B" }], d: { e: null } })).toEqual({
    a: { c: 2 },
    env: [{ name: "B" }],
    d: {},
  });
});

describe("strategic merge", () => {
  const env = (names) => [...names].map((name) => ({ name }));
  const gone = (name) => ({ name, $patch: "delete" });

  test.each([
    { name: "puts new items first", changes: { env: env("X") }, want: "XABC" },
    { name: "keeps others before the item that they preceded", changes: { env: env("BX") }, want: "ABXC" },
    { name: "takes the patch's order", changes: { env: env("CA") }, want: "BCA" },
    { name: "deletes an item", changes: { env: [gone("B")] }, want: "AC" },
    { name: "replaces the list", changes: { env: [{ $patch: "replace" }, ...env("YX")] }, want: "YX" },
    { name: "only reorders", changes: { "$setElementOrder/env": env("CBA") }, want: "CBA" },
    {
      name: "inserts in order",
      changes: { "$setElementOrder/env": env("AXBC"), env: env("X") },
      want: "AXBC",
    },
    {
      name: "renames beside a stranger",
      changes: { "$setElementOrder/env": env("AX"), env: [...env("X"), gone("C")] },
      want: "ABX",
    },
  ])("$name", ({ changes, want }) => {
    expect(patch("strategic", { env: env("ABC") }, changes)).toEqual({ env: env(want) });
  });

  test.each([
    {
      name: "merges into an item",
      original: { env: [{ name: "A", value: "1" }] },
      changes: { env: [{ name: "A", value: null, valueFrom: {} }] },
      want: { env: [{ name: "A", valueFrom: {} }] },
    },
    {
      name: "replaces a list without a strategy",
      original: { args: ["a"] },
      changes: { args: ["b"] },
      want: { args: ["b"] },
    },
    {
      name: "replaces an object",
      original: { lifecycle: { a: 1 } },
      changes: { lifecycle: { $patch: "replace", b: 2 } },
      want: { lifecycle: { b: 2 } },
    },
    {
      name: "empties an object",
      original: { lifecycle: { a: 1 } },
      changes: { lifecycle: { $patch: "delete" } },
      want: { lifecycle: {} },
    },
    {
      name: "retains keys",
      original: { a: 1, b: 2, c: 3 },
      changes: { $retainKeys: ["a", "d"], d: 4 },
      want: { a: 1, d: 4 },
    },
    {
      name: "stores no directive",
      original: {},
      changes: { env: [gone("A"), { name: "B", value: null }] },
      want: { env: env("B") },
    },
  ])("$name", ({ original, changes, want }) => {
    expect(patch("strategic", original, changes)).toEqual(want);
  });

  test("adds to and deletes from a list of strings", () => {
    const changes = { finalizers: ["c", "a"], "$deleteFromPrimitiveList/finalizers": ["b"] };
    expect(patch("strategic", { finalizers: ["a", "b"] }, changes, "ObjectMeta")).toEqual({
      finalizers: ["c", "a"],
    });
  });

  test.each([
    { code: 400, changes: [] },
    { code: 400, changes: { $patch: "frob" } },
    { code: 400, changes: { env: [{ value: "1" }] } },
    { code: 400, changes: { env: ["A"] } },
    { code: 400, changes: { env: env("A".repeat(17)) } },
    { code: 400, changes: { $retainKeys: "env" } },
    { code: 400, changes: { $retainKeys: ["env"], image: "a" } },
    { code: 400, changes: { "$setElementOrder/env": env("AB"), env: env("BA") } },
  ])("refuses $changes with $code", ({ code, changes }) => {
    expect(codeOf(() => patch("strategic", { env: env("AB") }, changes))).toBe(code);
  });

  test("answers any patch with a result or a 4xx", () => {
    const key = fc.constantFrom(
      "env",
      "name",
      "args",
      "$patch",
      "$retainKeys",
      "$setElementOrder/env",
      "$setElementOrder/args",
      "$deleteFromPrimitiveList/args",
      "__proto__",
    );
    const { object } = fc.letrec((tie) => ({
      object: fc.dictionary(key, tie("value"), { maxKeys: 3 }),
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom("A", "delete", "replace", null, 1),
        tie("object"),
        fc.array(tie("value"), { maxLength: 3 }),
      ),
    }));
    const property = fc.property(object, (changes) => {
      expect([200, 400, 422]).toContain(
        codeOf(() => patch("strategic", { env: env("AB"), args: ["A"] }, changes)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

test.each([
  { type: "json", changes: '[{"op": "add", "path": "/__proto__", "value": {"a": 1}}]' },
  { type: "merge", changes: '{"__proto__": {"a": 1}}' },
  { type: "strategic", changes: '{"__proto__": {"a": 1}}' },
])("__proto__ is an ordinary key in a $type patch", ({ type, changes }) => {
  expect(JSON.stringify(patch(type, {}, JSON.parse(changes)))).toBe('{"__proto__":{"a":1}}');
});
