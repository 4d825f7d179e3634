import fc from "fast-check";
import { decodeBody } from "../../src/codec/decode";
import { structNamed } from "../../src/schema/table";

const JSON_TYPE = "application/json";
const YAML = "application/yaml";
const PROTOBUF = "application/vnd.kubernetes.protobuf";

const decode = (body, mediaType, struct?) => decodeBody(Buffer.from(body), mediaType, struct, true);
const refusal = (code, message) => ({ code, message: expect.stringContaining(message) });
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

describe.each([JSON_TYPE, YAML, "application/apply-patch+yaml"])("%s", (mediaType) => {
  test("reads any JSON as JSON.parse does", async () => {
    const property = fc.asyncProperty(fc.jsonValue(), async (value) => {
      const text = JSON.stringify({ value });
      expect(await decode(text, mediaType)).toEqual({ value: JSON.parse(text), duplicateFields: [] });
    });
    await fc.assert(property, { seed: 1 });
  });

  test("takes 200 levels, and refuses 201 or a million", async () => {
    await expect(decode(nested(200), mediaType)).resolves.toBeDefined();
    for (const depth of [201, 1_000_000])
      await expect(decode(nested(depth), mediaType)).rejects.toMatchObject(refusal(400, "200 levels"));
  });

  test("names repeated keys, and keeps the last value", async () => {
    const text = String.raw`{"a": [0, {"b": 1, "c": "\":{[", "\u0062": 2}], "d": {"b": 1}}`;
    expect(await decode(text, mediaType)).toEqual({
      value: { a: [0, { b: 2, c: '":{[' }], d: { b: 1 } },
      duplicateFields: ["a[1].b"],
    });
  });
});

test.each([
  { mediaType: JSON_TYPE, body: '{"__proto__": {"a": 1}}' },
  { mediaType: YAML, body: "__proto__: {a: 1}" },
  { mediaType: YAML, body: "<<: {__proto__: {a: 1}}" },
])("__proto__ is an ordinary key in $body", async ({ mediaType, body }) => {
  expect(JSON.stringify((await decode(body, mediaType)).value)).toBe('{"__proto__":{"a":1}}');
});

const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join("\n");

test.each([
  { name: "cut JSON", mediaType: JSON_TYPE, body: '{"a":', cause: "as JSON" },
  { name: "YAML sent as JSON", mediaType: JSON_TYPE, body: "a: b", cause: "as JSON" },
  { name: "a tab", mediaType: YAML, body: "a:\n\tb: c", cause: "line 2, column 1" },
  { name: "an open quote", mediaType: YAML, body: 'a: b\nc: "d', cause: "line 2" },
  { name: "two documents", mediaType: YAML, body: "a: b\n---\nc: d", cause: "several documents" },
  { name: "infinity", mediaType: YAML, body: "a: [.inf]", cause: "a[0]: JSON has no .inf" },
  { name: "a list as a key", mediaType: YAML, body: "[a]: b", cause: "a key must be" },
  { name: "an alias inside its anchor", mediaType: YAML, body: "a: &a [*a]", cause: "*a" },
  { name: "a billion laughs", mediaType: YAML, body: `a0: &a0 x\n${laughs}`, cause: "aliases" },
  {
    name: "aliases of a long text",
    mediaType: YAML,
    body: `- &a ${"x".repeat(1e5)}${"\n- *a".repeat(40)}`,
    cause: "aliases",
  },
  { name: "depth by aliases", mediaType: YAML, body: `- &a ${nested(199)}\n- [*a]`, cause: "200 levels" },
  {
    name: "a million bad escapes",
    mediaType: YAML,
    body: `a: "${"\\q".repeat(1e5)}"`,
    cause: "line 1, column 5",
  },
  { name: "too many lines", mediaType: YAML, body: `a: |\n${" x\n".repeat(5e5)}`, cause: "tokens" },
  { name: "Latin-1", mediaType: YAML, body: Buffer.from("a: café", "latin1"), cause: "UTF-8" },
])("refuses $name", async ({ mediaType, body, cause }) => {
  await expect(decode(body, mediaType)).rejects.toMatchObject(refusal(400, cause));
});

test("other requests get turns while long YAML is read", async () => {
  let hadTurn = false;
  setImmediate(() => (hadTurn = true));
  await decode("- a\n".repeat(5000), YAML);
  expect(hadTurn).toBe(true);
});

test.each(["text/plain", "application/cbor", PROTOBUF])(
  "%s without a structure is 415",
  async (mediaType) => {
    await expect(decode("{}", mediaType)).rejects.toMatchObject(refusal(415, mediaType));
  },
);

describe("protobuf", () => {
  const field = (number, ...parts) => {
    const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.from([(number << 3) | 2, bytes.length]), bytes]);
  };
  const envelope = (kind, ...fields) =>
    Buffer.concat([Buffer.from("k8s\0"), field(1, field(1, "v1"), field(2, kind)), field(2, ...fields)]);
  const configMap = envelope(
    "ConfigMap",
    field(1, field(1, "a")),
    field(2, field(1, "__proto__"), field(2, "b")),
    field(15, "newer"),
    [4 << 3, 0],
  );

  test("keeps a pointer's zero and odd keys, and skips unknown fields", async () => {
    const { value } = await decode(configMap, PROTOBUF, structNamed("ConfigMap"));
    expect(JSON.stringify(value)).toBe(
      '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"__proto__":"b"},"immutable":false}',
    );
  });

  test("reads no more than the name of another kind", async () => {
    expect((await decode(configMap, PROTOBUF, structNamed("Pod"))).value).toEqual({
      apiVersion: "v1",
      kind: "ConfigMap",
    });
  });

  test("refuses a body that is cut short, or is no protobuf", async () => {
    const struct = structNamed("ConfigMap");
    await expect(decode(configMap.subarray(0, -3), PROTOBUF, struct)).rejects.toMatchObject(
      refusal(400, "cut short"),
    );
    await expect(decode("{}", PROTOBUF, struct)).rejects.toMatchObject(refusal(400, "k8s"));
  });

  test("answers any bytes with a value or a 400", async () => {
    const property = fc.asyncProperty(fc.uint8Array({ max: 40, maxLength: 20 }), async (bytes) => {
      const outcome = decode(envelope("Pod", field(2, bytes)), PROTOBUF, structNamed("Pod"));
      expect([200, 400]).toContain(
        await outcome.then(
          () => 200,
          (error) => error.code,
        ),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
