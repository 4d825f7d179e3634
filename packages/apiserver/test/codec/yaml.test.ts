import { Pods } from "@reddwarf/core";
import fc from "fast-check";
import { readManifest, readYamlDocuments, writeYaml } from "../../src/codec/manifest";

const read = (file) => readYamlDocuments(Buffer.from(file)).map(({ value }) => value);

test.each([
  ["yes", true],
  ["Off", false],
  ["n", false],
  ["yEs", "yEs"],
  ["'yes'", "yes"],
  ["~", null],
  ["", null],
  ["0644", 420],
  ["0o644", 420],
  ["089", 89],
  ["-0x1F", -31],
  ["0b101", 5],
  ["1_000", 1000],
  ["1e3", 1000],
  [".5", 0.5],
  ["1.10", 1.1],
  ["1.2.3", "1.2.3"],
  ["1e999", "1e999"],
  ["500m", "500m"],
  ["22:22", "22:22"],
  ["2025-01-02", "2025-01-02"],
  ["!!str 12", "12"],
  ['!!int "12"', 12],
  ["!!binary aGk=", "hi"],
  ["{on: 1, 0x10: 2}", { true: 1, 16: 2 }],
  ["{<<: [{a: 1}, {a: 2, b: 2}], b: 3}", { a: 1, b: 3 }],
])("reads `%s` as Kubernetes does", (text, value) => {
  expect(read(`key: ${text}`)).toEqual([{ key: value }]);
});

const FILE = "# first\n---\na: |\n  é\n  two\n---\n---\n# nothing\n---\nb: &x [1]\nc: *x\n...\n";
const utf16 = Buffer.from(`\ufeff${FILE}`, "utf16le");

test.each([
  { name: "UTF-8", file: FILE },
  { name: "a byte order mark", file: `\ufeff${FILE}` },
  { name: "CRLF", file: FILE.replaceAll("\n", "\r\n") },
  { name: "UTF-16 LE", file: utf16 },
  { name: "UTF-16 BE", file: Buffer.from(utf16).swap16() },
])("reads the documents of a file with $name", ({ file }) => {
  expect(read(file)).toEqual([{ a: "é\ntwo\n" }, { b: [1], c: [1] }]);
});

test("reads back what it writes", () => {
  const tricky = fc.constantFrom(
    "yes",
    "N",
    "0644",
    "0o7",
    "1_0",
    "1e3",
    "~",
    "",
    "<<",
    ".inf",
    "a\n",
    " a\n\n",
    "__proto__",
  );
  const text = fc.oneof(
    tricky,
    fc.string(),
    fc.string({ unit: fc.constantFrom(" ", "\n", "\t", "\r", "a", "#", ":") }),
  );
  const value = fc.dictionary(
    text,
    fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text), fc.dictionary(text, text)),
  );
  const property = fc.property(value, (object) => {
    expect(read(writeYaml(object))).toEqual([JSON.parse(JSON.stringify(object))]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

describe("readManifest", () => {
  const pod = (container) => ({ apiVersion: "v1", kind: "Pod", spec: { containers: [container] } });

  test("makes quantities canonical, and reports unknown fields", () => {
    const { object, unknownFields } = readManifest(
      Pods,
      pod({ resources: { limits: { cpu: 0.5 } }, imag: "a" }),
    );
    expect(object.spec.containers[0].resources).toEqual({ limits: { cpu: "500m" } });
    expect(unknownFields).toEqual(["spec.containers[0].imag"]);
  });

  test.each([
    { value: [], cause: "must be an object" },
    { value: { ...pod({}), kind: "Service" }, cause: 'kind: expected "Pod", but found "Service"' },
    { value: pod({ args: [1] }), cause: "spec.containers[0].args[0]: expected a string" },
  ])("refuses: $cause", ({ value, cause }) => {
    expect(() => readManifest(Pods, value)).toThrow(cause);
  });
});
