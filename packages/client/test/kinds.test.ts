import { apiGroup } from "../src";
import {
  builtIn,
  conditions,
  defineKind,
  definitionsOf,
  intOrString,
  keyedList,
  rule,
  z,
} from "../src/kinds";

const kindOf = (spec, more = {}) =>
  defineKind({ group: "example.com", version: "v1", kind: "Thing", spec, ...more });
const schemaOf = (field) =>
  kindOf(z.object({ field })).definition().spec.versions[0].schema.openAPIV3Schema.properties.spec.properties
    .field;
const PRESERVE = { "x-kubernetes-preserve-unknown-fields": true };

test.each([
  [
    "a small integer",
    z.int32().min(1).default(2),
    { type: "integer", format: "int32", minimum: 1, default: 2 },
  ],
  ["a large one", z.int(), { type: "integer", format: "int64" }],
  ["a bound that is left out", z.number().gt(0), { type: "number", minimum: 0, exclusiveMinimum: true }],
  ["a choice, or null", z.enum(["a", "b"]).nullable(), { type: "string", enum: ["a", "b"], nullable: true }],
  ["a time", z.iso.datetime(), { type: "string", format: "date-time" }],
  ["a map", z.record(z.string(), z.boolean()), { type: "object", additionalProperties: { type: "boolean" } }],
  ["any JSON", z.unknown(), PRESERVE],
  ["any object", z.looseObject({}), { type: "object", ...PRESERVE }],
  ["a strict object", z.strictObject({}), { type: "object" }],
  [
    "a number or text",
    intOrString(),
    { anyOf: [{ type: "integer" }, { type: "string" }], "x-kubernetes-int-or-string": true },
  ],
  [
    "two rules",
    rule(rule(z.string().describe("d"), { rule: "a" }), { rule: "b" }),
    { type: "string", description: "d", "x-kubernetes-validations": [{ rule: "a" }, { rule: "b" }] },
  ],
  [
    "a keyed list of a built-in type",
    keyedList(builtIn("HostAlias", { hostnames: null }), "ip"),
    {
      type: "array",
      items: { type: "object", properties: { ip: { type: "string" } }, required: ["ip"] },
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["ip"],
    },
  ],
])("the schema of %s", (_name, field, schema) => expect(schemaOf(field)).toEqual(schema));

const tree = z.object({
  get child() {
    return tree.optional();
  },
});

test.each([
  ["a refinement", z.string().refine(Boolean), "spec.field runs code"],
  ["a transform", z.array(z.string().transform(Number)), "spec.field[] runs code"],
  ["trimming", z.string().trim().optional(), "spec.field runs code"],
  ["a union", z.union([z.object({}), z.string()]), "spec.field is a union"],
  ["a tuple", z.tuple([z.string()]), "spec.field is a tuple"],
  ["fields with a catchall", z.object({ a: z.string() }).catchall(z.int()), "spec.field has both"],
  ["a date object", z.date(), "Date"],
  ["recursion", tree, "Cycle"],
])("%s is refused", (_name, field, message) => expect(() => schemaOf(field)).toThrow(message));

test("a kind checks an object, and names the paths", () => {
  const kind = kindOf(z.object({ ports: z.array(z.int32().max(9)) }), {
    status: z.object({ conditions: conditions() }),
  });
  expect(kind.check({ spec: { ports: [1] } })).toEqual([]);
  expect(kind.check({ spec: { ports: [1, 10] }, status: { conditions: 1 } })).toEqual([
    expect.stringMatching(/^spec\.ports\[1\]: /),
    expect.stringMatching(/^status\.conditions: /),
  ]);
});

test("versions of a kind share a CRD, of which one is stored", () => {
  const [first, second] = [kindOf(z.object({})), kindOf(z.object({}), { version: "v2", isStored: false })];
  expect(definitionsOf([first, second, first])).toMatchObject([
    { spec: { versions: [{ name: "v1" }, { name: "v2" }] } },
  ]);
  expect(() => definitionsOf([first, kindOf(z.object({}))])).toThrow("defined twice");
  expect(() => definitionsOf([second])).toThrow("exactly one version");
});

test.each([
  [[], {}, "own.example"],
  [[], { OPERATOR_API_GROUP: "" }, "own.example"],
  [["-v"], { OPERATOR_API_GROUP: "env.example" }, "env.example"],
  [["--other", "--api-group", "flag.example"], { OPERATOR_API_GROUP: "env.example" }, "flag.example"],
  [["--api-group=flag.example"], {}, "flag.example"],
])("the group with %j and %j", (args, env, group) => expect(apiGroup("own.example", args, env)).toBe(group));

test("a group that no CRD can have is refused", () => {
  expect(() => apiGroup("own.example", ["--api-group", "nodot"], {})).toThrow("must have a dot");
});
