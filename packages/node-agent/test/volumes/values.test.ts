import { ResourceQuantities } from "@reddwarf/core";
import { fieldValue, resourceValue } from "../../src/volumes/downward";
import { projectedFiles, projectionOf } from "../../src/volumes/projection";
import { serviceVariables } from "../../src/volumes/service-variables";
import { subPathOf } from "../../src/volumes/sub-path";
import { containerVariables } from "../../src/volumes/variables";

const node = { address: "192.0.2.1", allocatable: ResourceQuantities.from({ cpu: "1900m", memory: "2Gi" }) };
const metadata = { namespace: "shop", name: "web", labels: { b: "2", a: "1" } };
const factsOf = (spec = {}, more = {}) => ({
  node,
  podIp: "192.0.2.2",
  pod: { metadata: { ...metadata, ...more }, spec: { containers: [{ name: "main" }], ...spec } },
});

const buffers = (texts) => new Map(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text)]));
const OBJECTS = {
  map: { values: buffers({ A: "a", EMPTY: "" }), binary: buffers({ BINARY: "bytes" }) },
  other: { values: buffers({ A: "other" }), binary: new Map() },
  nul: { values: buffers({ A: "a\0" }), binary: new Map() },
};
const sources = {
  token: () => "jwt",
  entries({ name }, isOptional) {
    if (!OBJECTS[name] && !isOptional) throw new Error(`${name} not found`);
    return OBJECTS[name];
  },
};

describe("variables", () => {
  const variables = (container) =>
    Object.fromEntries(
      containerVariables({ name: "main", ...container }, new Map([["GIVEN", "g"]]), factsOf(), sources),
    );
  const from = (name, more = {}) => ({ configMapRef: { name, ...more } });
  const key = (key, more = {}) => ({
    name: "X",
    valueFrom: { configMapKeyRef: { name: "map", key, ...more } },
  });

  test.each([
    [
      "a prefix, and no binary data",
      { envFrom: [{ prefix: "P_", ...from("map") }] },
      { P_A: "a", P_EMPTY: "" },
    ],
    ["the later envFrom", { envFrom: [from("map"), from("other")] }, { A: "other", EMPTY: "" }],
    ["env over envFrom", { envFrom: [from("other")], env: [{ name: "A", value: "$(A)!" }] }, { A: "other!" }],
    ["env over a Service's", { env: [{ name: "GIVEN", value: "$(GIVEN)$(GIVEN)" }] }, { GIVEN: "gg" }],
    [
      "only earlier names",
      { env: [{ name: "X", value: "$(Y) $$(GIVEN)" }, { name: "Y" }] },
      { X: "$(Y) $(GIVEN)", Y: "" },
    ],
    ["an empty value", { env: [key("EMPTY")] }, { X: "" }],
    [
      "nothing for what is optional",
      { envFrom: [from("no", { optional: true })], env: [key("no", { optional: true })] },
      {},
    ],
    [
      "its own resources",
      { env: [{ name: "X", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } }] },
      { X: "2" },
    ],
  ])("take %s", (_, container, want) => {
    expect(variables(container)).toEqual({ GIVEN: "g", ...want });
  });

  test.each([
    [{ env: [key("constructor")] }, "couldn't find key constructor in ConfigMap shop/map"],
    [{ env: [key("BINARY")] }, "couldn't find key BINARY"],
    [{ envFrom: [from("nul")] }, "the variable A holds a NUL byte"],
    [{ env: [{ name: "X", valueFrom: { fileKeyRef: {} } }] }, "can't take a variable from fileKeyRef"],
  ])("%j is refused", (container, message) => {
    expect(() => variables(container)).toThrow(message);
  });
});

describe("the variables of Services", () => {
  const service = (namespace, name, clusterIP, ports = [{ port: 443 }]) => ({
    metadata: { namespace, name },
    spec: { clusterIP, ports },
  });
  const api = service("default", "kubernetes", "192.0.2.10");
  const hosts = (spec, services) =>
    [...serviceVariables(factsOf(spec).pod, services)]
      .filter(([name]) => name.endsWith("_HOST"))
      .map((pair) => pair.join("="));

  test("name each port", () => {
    const db = service("shop", "my-db", "2001:db8::1", [{ name: "the-dns", port: 53, protocol: "UDP" }]);
    expect(Object.fromEntries(serviceVariables(factsOf().pod, [db]))).toEqual({
      MY_DB_SERVICE_HOST: "2001:db8::1",
      MY_DB_SERVICE_PORT: "53",
      MY_DB_SERVICE_PORT_THE_DNS: "53",
      MY_DB_PORT: "udp://[2001:db8::1]:53",
      MY_DB_PORT_53_UDP: "udp://[2001:db8::1]:53",
      MY_DB_PORT_53_UDP_PROTO: "udp",
      MY_DB_PORT_53_UDP_PORT: "53",
      MY_DB_PORT_53_UDP_ADDR: "2001:db8::1",
    });
  });

  test("leave out headless Services and other namespaces, and with links off all but the API's", () => {
    const all = [
      service("shop", "db", "192.0.2.11"),
      service("shop", "headless", "None"),
      service("default", "far", "192.0.2.12"),
      api,
    ];
    expect(hosts({}, all)).toEqual(["KUBERNETES_SERVICE_HOST=192.0.2.10", "DB_SERVICE_HOST=192.0.2.11"]);
    expect(hosts({ enableServiceLinks: false }, all)).toEqual(["KUBERNETES_SERVICE_HOST=192.0.2.10"]);
  });
});

describe("the downward API", () => {
  test.each([
    ["metadata.labels", 'a="1"\nb="2"'],
    ["metadata.labels['b']", "2"],
    ["metadata.labels['toString']", ""],
    ["metadata.annotations", String.raw`note="\"é\\\n\x01\u00a0😀"`],
    ["status.podIPs", "192.0.2.2"],
    ["status.hostIP", "192.0.2.1"],
  ])("%s is %j", (fieldPath, want) => {
    expect(fieldValue({ fieldPath }, factsOf({}, { annotations: { note: '"é\\\n\x01\u00a0😀' } }))).toBe(
      want,
    );
  });

  test.each([
    ["requests.cpu", "0", { requests: { cpu: "250m" } }, undefined, "1"],
    ["requests.cpu", "1m", { requests: { cpu: "250m" } }, undefined, "250"],
    ["requests.memory", "1", {}, undefined, "0"],
    ["limits.memory", "1Mi", { limits: { memory: "100M" } }, { memory: "1Gi" }, "96"],
    ["limits.memory", "1Mi", {}, { memory: "1Gi" }, "1024"],
    ["limits.memory", undefined, { limits: { memory: "0" } }, undefined, "2147483648"],
    ["limits.cpu", "1m", {}, undefined, "1900"],
  ])("%s by %s, of %j in a pod limited to %j, is %s", (resource, divisor, resources, limits, want) => {
    const facts = factsOf({ containers: [{ name: "main", resources }], resources: { limits } });
    expect(resourceValue({ containerName: "main", resource, divisor }, facts)).toBe(want);
  });
});

describe("a volume's files", () => {
  const files = (volume, spec = {}) =>
    projectedFiles(projectionOf(volume), factsOf(spec), sources).map(({ path, content, mode, uid }) =>
      [path, content, mode.toString(8), uid ?? "-"].join(" "),
    );
  const token = { projected: { sources: [{ serviceAccountToken: { path: "t" } }] } };
  const asUsers = (...users) => ({
    containers: users.map((runAsUser) => ({ securityContext: { runAsUser } })),
  });
  const items = [
    { key: "A", path: "x/a", mode: 0o400 },
    { key: "no", path: "no" },
  ];

  test.each([
    [
      "every key",
      { configMap: { name: "map", defaultMode: 0o600 } },
      {},
      ["A a 600 -", "EMPTY  600 -", "BINARY bytes 600 -"],
    ],
    [
      "the items that an optional source has",
      { secret: { secretName: "map", items, optional: true } },
      {},
      ["x/a a 400 -"],
    ],
    ["none of an optional source that is missing", { secret: { secretName: "no", optional: true } }, {}, []],
    [
      "the later of two",
      { projected: { sources: [{ secret: { name: "nul" } }, { secret: { name: "other" } }] } },
      {},
      ["A other 644 -"],
    ],
    ["a token for anyone, where users differ", token, asUsers(1, 2), ["t jwt 644 -"]],
    ["a token for the one user", token, asUsers(1, 1), ["t jwt 600 1"]],
    ["a token for the fsGroup", token, { securityContext: { fsGroup: 5 } }, ["t jwt 640 -"]],
  ])("are %s", (_, volume, spec, want) => {
    expect(files(volume, spec)).toEqual(want);
  });

  test("need every item of a source that is not optional", () => {
    expect(() => files({ configMap: { name: "map", items } })).toThrow("non-existent config key: no");
  });
});

test.each([
  ["$(UP)/x", "reaches outside"],
  ["a/$(UP)", "reaches outside"],
  ["$(ROOT)", "reaches outside"],
  ["$(EMPTY)", "missing value for EMPTY"],
  ["$(toString)", "missing value for toString"],
])("the subPathExpr %s is refused", (subPathExpr, message) => {
  expect(() => subPathOf({ subPathExpr }, { UP: "..", ROOT: "/etc", EMPTY: "" })).toThrow(message);
});
