// Random writes by several managers. Values come from small pools, so that the writes collide.
import fc from "fast-check";

export interface Write {
  readonly type: "apply" | "merge" | "strategic" | "json" | "put";
  readonly manager: string;
  readonly subresource?: string;
  readonly force?: boolean;
  /** For a put, the parts of the current object that are replaced. */
  readonly body: object;
}

export interface Subject {
  readonly apiVersion: string;
  readonly kind: string;
  /** The least that is valid. */
  readonly base: object;
  /** Some fields of an object. With `isPatch`, also nulls and directives. */
  readonly part: (isPatch: boolean) => fc.Arbitrary<object>;
  readonly subresources: Record<string, (isPatch: boolean) => fc.Arbitrary<object>>;
  /** Where JSON patches aim. */
  readonly pointers: string[];
}

const one = fc.constantFrom;
const some = (fields: Record<string, fc.Arbitrary<unknown>>, requiredKeys: string[] = []) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });
const mostly = (usual: fc.Arbitrary<unknown>, ...rare: unknown[]) =>
  rare.length > 0 ? fc.oneof({ weight: 7, arbitrary: usual }, { weight: 1, arbitrary: one(...rare) }) : usual;

function map(isPatch: boolean) {
  const value = isPatch ? one("1", "2", null) : one("1", "2", "");
  return mostly(
    some({ a: value, b: value, c: value }),
    ...(isPatch ? [null, { $patch: "replace", c: "3" }] : [null]),
  );
}

function list(
  isPatch: boolean,
  key: string,
  keys: unknown[],
  fields: Record<string, fc.Arbitrary<unknown>>,
  required: string[] = [],
) {
  const item = some({ [key]: one(...keys), ...fields }, [key, ...required]);
  const directives = [
    { $patch: "replace" },
    ...keys.slice(1).map((value) => ({ [key]: value, $patch: "delete" })),
  ];
  return fc.uniqueArray(mostly(item, ...(isPatch ? directives : [])), {
    maxLength: 3,
    selector: (it) => it[key],
  });
}

/** Adds a `$setElementOrder` for one list, as kubectl does, to some of the patches. */
function ordered(isPatch: boolean, parent: fc.Arbitrary<object>, name: string, key: string, keys: unknown[]) {
  if (!isPatch) return parent;
  return fc.tuple(parent, fc.option(fc.shuffledSubarray(keys), { freq: 2 })).map(([patch, others]) => {
    // With an order, Kubernetes fails on an empty list and on a replacement. We take both.
    const items = patch[name];
    if (!others || items?.every((item) => item.$patch) || items?.some((item) => item.$patch === "replace"))
      return patch;
    const named = (patch[name] ?? []).filter((item) => !item.$patch).map((item) => item[key]);
    const order = new Set([
      ...others.slice(0, 1).filter((other) => !named.includes(other)),
      ...named,
      ...others,
    ]);
    return { ...patch, [`$setElementOrder/${name}`]: [...order].map((value) => ({ [key]: value })) };
  });
}

function metadata(isPatch: boolean) {
  const finalizers = fc.shuffledSubarray(["example.com/a", "example.com/b", "example.com/c"]);
  const removals = isPatch ? { "$deleteFromPrimitiveList/finalizers": finalizers } : {};
  return fc.oneof(
    some({ labels: map(isPatch), annotations: map(isPatch), finalizers }),
    some({ labels: map(isPatch), ...removals }),
  );
}

function conditions(isPatch: boolean, fields: Record<string, fc.Arbitrary<unknown>>) {
  const status = { status: one("True", "False"), reason: one("Early", "Late"), ...fields };
  return list(isPatch, "type", ["A", "B", "C"], status, ["status", "reason", ...Object.keys(fields)]);
}

function podSpec(isPatch: boolean) {
  const names = ["A", "B", "C", "D", "E"];
  const container = {
    image: one("web:1", "web:2"),
    args: fc.subarray(["-a", "-b"]),
    env: list(isPatch, "name", names, { value: one("1", "2") }),
    ports: list(isPatch, "containerPort", [80, 81, 82], { protocol: one("TCP", "UDP") }),
    resources: some({ limits: some({ cpu: one("500m", "0.5", 1), memory: one("1Gi", "1024Mi") }) }),
    readinessProbe: some(
      { tcpSocket: some({ port: one(80, "http") }, ["port"]), periodSeconds: one(5, 10) },
      ["tcpSocket"],
    ),
    securityContext: some({ runAsUser: one(0, 1000), capabilities: some({ drop: one(["ALL"], []) }) }),
  };
  const named = (name: string) =>
    ordered(isPatch, some({ name: one(name), ...container }, ["name", "image"]), "env", "name", names);
  const containers = fc
    .shuffledSubarray(["web", "proxy", "logs"], { maxLength: 2 })
    .chain((chosen) => fc.tuple(...chosen.map(named)));
  const source = { emptyDir: some({ medium: one("Memory") }) };
  const volumes = list(isPatch, "name", ["x", "y", "z"], source, ["emptyDir"]);
  const tolerations = fc.subarray([{ operator: "Exists" }, { key: "a", value: "1" }]);
  return some({ containers, volumes, tolerations, nodeSelector: map(isPatch) });
}

const CONTAINERS = [{ name: "web", image: "web:1" }];

export const SUBJECTS: Subject[] = [
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    base: {},
    part: (isPatch) =>
      some({
        metadata: metadata(isPatch),
        data: map(isPatch),
        binaryData: some({ bin: one("AA==", "AQ==") }),
      }),
    subresources: {},
    pointers: ["/data", "/data/a", "/metadata/labels/b", "/metadata/finalizers/0", "/metadata/finalizers/-1"],
  },
  {
    apiVersion: "apps/v1",
    kind: "Deployment",
    base: {
      spec: {
        // The real cluster's controller then writes nothing but the status.
        paused: true,
        selector: { matchLabels: { app: "web" } },
        template: { metadata: { labels: { app: "web" } }, spec: { containers: CONTAINERS } },
      },
    },
    part: (isPatch) =>
      some({
        metadata: metadata(isPatch),
        spec: some({
          replicas: one(0, 1, 2),
          strategy: one(
            {},
            { rollingUpdate: { maxSurge: 2 } },
            { type: "RollingUpdate" },
            ...(isPatch ? [{ $retainKeys: ["type"], type: "Recreate" }] : [{ type: "Recreate" }]),
          ),
          template: some({ metadata: some({ annotations: map(isPatch) }), spec: podSpec(isPatch) }, ["spec"]),
        }),
      }),
    subresources: {
      scale: () => some({ spec: some({ replicas: one(0, 1, 2, 3) }, ["replicas"]) }, ["spec"]),
    },
    pointers: [
      "/spec/replicas",
      "/spec/template/spec/containers/1",
      "/spec/template/spec/containers/0/env/0",
      "/spec/template/spec/containers/0/image",
    ],
  },
  {
    apiVersion: "v1",
    kind: "Service",
    base: { spec: { ports: [{ name: "p80", port: 80 }] } },
    part: (isPatch) => {
      const ports = list(isPatch, "port", [80, 81, 82, 83], {
        protocol: one("TCP", "UDP"),
        targetPort: one(8080, "http"),
      });
      const withNames = ports.map((items) =>
        items.map((item) => (item.$patch ? item : { ...item, name: `p${item.port}` })),
      );
      const spec = some({
        ports: withNames,
        selector: map(isPatch),
        sessionAffinity: one("None", "ClientIP"),
      });
      return some({
        metadata: metadata(isPatch),
        spec: ordered(isPatch, spec, "ports", "port", [80, 81, 82, 83]),
      });
    },
    subresources: {
      status: (isPatch) => {
        const rest = { message: one("", "hello"), lastTransitionTime: one("2025-01-01T00:00:00Z") };
        return some({ metadata: metadata(isPatch), status: some({ conditions: conditions(isPatch, rest) }) });
      },
    },
    pointers: ["/spec/ports/1", "/spec/ports/0/targetPort", "/spec/selector", "/spec/selector/a"],
  },
  {
    apiVersion: "v1",
    kind: "Pod",
    base: {
      spec: {
        containers: CONTAINERS,
        schedulerName: "nobody",
        serviceAccountName: "default",
        priority: 0,
        preemptionPolicy: "PreemptLowerPriority",
        automountServiceAccountToken: false,
        tolerations: [{ operator: "Exists" }],
      },
    },
    part: (isPatch) =>
      some({
        metadata: metadata(isPatch),
        spec: some({
          containers: one(CONTAINERS, [{ name: "web", image: "web:2" }]),
          activeDeadlineSeconds: one(9000, 8000),
        }),
        status: some({ message: one("ignored") }),
      }),
    subresources: {
      status: (isPatch) => {
        const status = some({ conditions: conditions(isPatch, {}), message: one("a", "b") });
        const spec = one({ activeDeadlineSeconds: 7000 });
        return some({
          metadata: metadata(isPatch),
          spec,
          status: ordered(isPatch, status, "conditions", "type", ["A", "B", "C"]),
        });
      },
    },
    pointers: ["/spec/containers/0/image", "/metadata/labels/a", "/metadata/annotations"],
  },
];

export function writesTo({ part, subresources, pointers }: Subject): fc.Arbitrary<Write> {
  const manager = one("ann", "bob", "kubectl");
  const write = (fields: Record<string, fc.Arbitrary<unknown>>) =>
    fc.record({ manager, ...fields }, { noNullPrototype: true });
  const through = (subresource: string | undefined, body: Subject["part"], weight: number) =>
    [
      {
        weight: 5 * weight,
        arbitrary: write({ type: one("apply"), force: fc.boolean(), body: body(false) }),
      },
      { weight: 2 * weight, arbitrary: write({ type: one("strategic"), body: body(true) }) },
      { weight, arbitrary: write({ type: one("merge", "put"), body: body(false) }) },
    ].map((choice) => ({ ...choice, arbitrary: choice.arbitrary.map((it) => ({ ...it, subresource })) }));
  const op = one("add", "remove", "replace", "move", "copy", "test");
  const operation = some({ op, path: one(...pointers), from: one(...pointers), value: one("1", 1, {}) }, [
    "op",
    "path",
    "from",
    "value",
  ]);
  const resets = [[], [{}]].map((managedFields) => ({ metadata: { managedFields } }));
  return fc.oneof(
    ...through(undefined, part, 6),
    ...Object.entries(subresources).flatMap(([name, body]) => through(name, body, 2)),
    {
      weight: 5,
      arbitrary: write({ type: one("json"), body: fc.array(operation, { minLength: 1, maxLength: 2 }) }),
    },
    { weight: 1, arbitrary: write({ type: one("merge"), body: one(...resets) }) },
  );
}
