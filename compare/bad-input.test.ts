import { compare } from "./harness/cases";
import { CONTAINER, deployment, MAP, map, MAPS, template } from "./harness/objects";
import { useServers } from "./harness/servers";
import { apply, create, given, jsonPatch, merge, only, post, strategic } from "./harness/steps";

const servers = useServers({ controllers: false });

const MIB = 1024 * 1024;
const offer = (object) => create(object, "?dryRun=All");
const json = (rest) => post(MAPS, `{"metadata": {"name": "$name"}, ${rest}}`);
const yaml = (rest) => post(MAPS, `metadata: {name: $name}\n${rest}\n`, "application/yaml");

compare(servers, "bodies", {
  "400 none": post(MAPS),
  "400 cut short": post(MAPS, '{"metadata": {'),
  "400 text after the end": post(MAPS, '{"metadata": {"name": "$name"}} more'),
  "400 a list": post(MAPS, []),
  "400 a number": post(MAPS, "1"),
  "400 a last comma": json('"data": {},'),
  "400 a raw line break in a string": json('"data": {"a": "\n"}'),
  "201 half a surrogate pair": json(String.raw`"data": {"a": "\ud800"}`),
  "201 a NUL and markup": json(String.raw`"data": {"a": "\u0000<&>\u2028😀"}`),
  "201 bytes that are not UTF-8": post(
    `${MAPS}?dryRun=All`,
    Buffer.from('{"metadata": {"name": "a"}, "data": {"a": "\xff"}}', "latin1"),
  ),
  "201 null as a value": json('"data": {"a": null}, "binaryData": null'),
  "400 nesting without end": json(`"other": ${"[".repeat(20_000)}${"]".repeat(20_000)}`),
  "413 too large": json(`"data": {"a": "${"a".repeat(3 * MIB)}"}`),
  "415 an unknown type": post(MAPS, "a=b", "application/x-www-form-urlencoded"),
  "201 a charset": post(MAPS, { metadata: { name: "$name" } }, "application/json; charset=utf-8"),
  "400 not protobuf": post(MAPS, "{}", "application/vnd.kubernetes.protobuf"),
  "400 protobuf that is cut short": post(
    MAPS,
    Buffer.from("k8s\0\x0a\x7f"),
    "application/vnd.kubernetes.protobuf",
  ),
});

const tenfold = (level) => `l${level + 1}: &l${level + 1} [${Array(10).fill(`*l${level}`)}]`;

compare(servers, "YAML", {
  "201 anchors and merges": yaml("x: &x {a: b}\ndata: {<<: *x, c: d}"),
  "201 block scalars": yaml("data:\n  a: |\n    x\n     y\n  b: >-\n    x\n    y"),
  "201 CRLF and a comment": yaml("data:\r\n  a: b # c\r"),
  "201 yes is true": yaml("immutable: yes"),
  "400 no is not text": yaml("data: {a: no}"),
  "400 a number is not text": yaml("data: {a: 1}"),
  "201 a date is text": yaml("data: {a: 2020-01-01}"),
  "201 keys that are not text": yaml("data: {1: a, true: b}"),
  "201 tags": yaml("data: {a: !!str 1, b: !!binary eA==}"),
  "400 a tab": yaml("data:\n\ta: b"),
  "400 an unknown alias": yaml("data: *x"),
  "400 an alias of itself": yaml("x: &x [*x]"),
  "400 aliases that multiply": yaml(["l0: &l0 a", ...[0, 1, 2, 3, 4, 5, 6, 7, 8].map(tenfold)].join("\n")),
});

const quantity = (cpu) =>
  only(
    ["template.spec.containers.0.resources"],
    offer(template({ containers: [{ ...CONTAINER, resources: { limits: { cpu } } }] })),
  );
const replicas = (text) =>
  only(
    ["spec.replicas"],
    post(
      "/apis/apps/v1/namespaces/$ns/deployments?dryRun=All",
      JSON.stringify({ ...deployment({ replicas: "?" }), metadata: { name: "a" } }).replace('"?"', text),
    ),
  );
const renewed = (renewTime) => offer({ kind: "Lease", spec: { renewTime } });

compare(servers, "values", {
  "400 text for a number": replicas('"1"'),
  "400 a fraction": replicas("1.5"),
  "400 beyond 32 bits": replicas("2147483648"),
  "400 text for a boolean": offer(map({}, { immutable: "true" })),
  "400 a map for a list": offer(map({ finalizers: {} })),
  "400 not base64": offer(map({}, { binaryData: { b: "!" } })),
  "400 base64 without padding": offer(map({}, { binaryData: { b: "eA" } })),
  "201 a time in another zone": renewed("2020-01-01T02:00:00.000000+02:00"),
  "400 a day that is not": renewed("2020-02-30T00:00:00.000000Z"),
  ...Object.fromEntries(
    ["0.5Gi", "2.1Gi", "129e6", "1e-9", ".5", " 1", "1000m", "1024Ki", "9Ei", 0.15].map((text) => [
      `201 the quantity ${JSON.stringify(text)}`,
      quantity(text),
    ]),
  ),
  ...Object.fromEntries(
    ["1GB", "1K", "1 Gi", "", "0x10", "1e", "1.2.3", true].map((text) => [
      `400 the quantity ${JSON.stringify(text)}`,
      quantity(text),
    ]),
  ),
  "422 a name of 254 characters": offer(map({ name: "a".repeat(254) })),
  "422 a name that ends in a line break": offer(map({ name: "a\n" })),
  "422 the name ..": offer(map({ name: ".." })),
  "422 a label of 64 characters": offer(map({ labels: { a: "a".repeat(64) } })),
  "422 annotations of over 256 KiB": offer(map({ annotations: { a: "a".repeat(MIB / 4) } })),
  "422 data of over 1 MiB": offer(map({}, { data: { a: "a".repeat(MIB + 1) } })),
});

const PROTO = JSON.parse('{"__proto__": "a", "constructor": "b"}');

compare(servers, "keys that JavaScript knows", {
  "201 in a create": create(map({}, { data: PROTO })),
  "201 in YAML": yaml("data: {__proto__: a}"),
  "201 in an apply": apply("__proto__", map({}, { data: PROTO })),
  "200 in a merge patch": [given(map()), merge(MAP, { data: PROTO })],
  "200 in a strategic merge": [given(map()), strategic(MAP, { data: PROTO })],
  "200 in a JSON Patch": [given(map()), jsonPatch(MAP, [{ op: "add", path: "/data/__proto__", value: "a" }])],
  "422 as a JSON Patch's way": [
    given(map()),
    jsonPatch(MAP, [{ op: "add", path: "/__proto__/a", value: "a" }]),
  ],
  "201 as an unknown field": json('"__proto__": {"immutable": true}'),
  "404 as a resource": post("/api/v1/namespaces/$ns/constructor", {}),
});
