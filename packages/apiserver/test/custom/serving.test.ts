// Custom kinds on two API servers and a controller.
import { json } from "node:stream/consumers";
import { describeWith, freePort, RawWatch, TestCluster, until } from "@reddwarf/testing";
import { serveTls } from "../hooks/webhook-server";
import { causesOf, DEFINITIONS, objectOf, OPEN, version, widgetsOf } from "./fixture";

let cluster: TestCluster;
let second;
let groups = 0;

async function startSecond() {
  const port = await freePort();
  return { program: await cluster.startApiserver(port), server: `https://127.0.0.1:${port}` };
}

beforeAll(async () => {
  cluster = await TestCluster.start();
  [second] = await Promise.all([startSecond(), cluster.startDaemon("controller")]);
});
afterAll(() => cluster.stop());

const headersFor = (method) => (method === "PATCH" ? { "content-type": "application/merge-patch+json" } : {});
const onFirst = (method, path, body?) => cluster.request(method, path, { body, headers: headersFor(method) });
const onSecond = (method, path, body?) =>
  cluster.request(method, path, { body, headers: headersFor(method), as: { server: second.server } });
const read = async (path) => (await onFirst("GET", path)).body;
const untilGone = (path) => until(async () => (await onFirst("GET", path)).code === 404);
const [TEXT, COUNT] = [{ type: "string" }, { type: "integer" }];

async function define(versions?, more?, group = `g${++groups}.example.com`) {
  expect((await onFirst("POST", DEFINITIONS, widgetsOf(group, versions, more))).code).toBe(201);
  const at = (name = "v1", namespace = "default") => `/apis/${group}/${name}/namespaces/${namespace}/widgets`;
  return { group, at, widgets: at(), definition: `${DEFINITIONS}/widgets.${group}` };
}
const widget = (name, spec = {}, metadata = {}) => ({ metadata: { name, ...metadata }, spec });

test("another server serves, describes and follows a CRD at once", async () => {
  const { group, widgets, definition } = await define([version(objectOf({ a: TEXT }))]);
  const [created, discovery, openApi] = await Promise.all([
    onSecond("POST", widgets, widget("a", { a: "a", b: 1 })),
    onSecond("GET", `/apis/${group}/v1`),
    onSecond("GET", `/openapi/v3/apis/${group}/v1`),
  ]);
  expect([created.body.spec, created.headers.warning]).toEqual([
    { a: "a" },
    expect.stringContaining("spec.b"),
  ]);
  expect(discovery.body.resources).toMatchObject([{ name: "widgets", kind: "Widget" }]);
  expect(Object.keys(openApi.body.components.schemas)).toContain(
    `${group.split(".").reverse().join(".")}.v1.Widget`,
  );

  for (let round = 1; round <= 5; round++) {
    await onFirst("PATCH", definition, {
      spec: { versions: [version(objectOf({ [`f${round}`]: COUNT, round: { ...COUNT, default: round } }))] },
    });
    const [old, fresh] = await Promise.all([
      onSecond("GET", `${widgets}/a`),
      onSecond("POST", `${widgets}?fieldValidation=Strict`, widget(`w${round}`, { [`f${round}`]: 1 })),
    ]);
    expect([old.body.spec, fresh.body.spec]).toEqual([{ round }, { round, [`f${round}`]: 1 }]);
  }
});

test("of two CRDs that want one name at the same moment, one is refused with its path", async () => {
  const wanting = (plural, kind) => ({
    ...widgetsOf("clash.example.com", undefined, { names: { plural, kind, shortNames: ["one"] } }),
    metadata: { name: `${plural}.clash.example.com` },
  });
  const answers = await Promise.all([
    onFirst("POST", DEFINITIONS, wanting("as", "A")),
    onSecond("POST", DEFINITIONS, wanting("bs", "B")),
  ]);
  const [won, lost] = answers.toSorted((a, b) => a.code - b.code);
  expect([won.code, causesOf(lost.body.details.causes)]).toEqual([201, ["Invalid spec.names.shortNames[0]"]]);
  await onFirst("PATCH", `${DEFINITIONS}/${won.body.metadata.name}`, {
    spec: { names: { shortNames: null } },
  });
  expect((await onSecond("POST", DEFINITIONS, wanting("cs", "C"))).code).toBe(201);
});

test("a CRD can't take over a resource that is built in", async () => {
  const metadata = {
    name: "leases.coordination.k8s.io",
    annotations: { "api-approved.kubernetes.io": "unapproved" },
  };
  const leases = {
    ...widgetsOf("coordination.k8s.io", undefined, { names: { plural: "leases", kind: "Other" } }),
    metadata,
  };
  expect(causesOf((await onFirst("POST", DEFINITIONS, leases)).body.details.causes)).toEqual([
    "Invalid metadata.name",
  ]);
});

test("a watch ends when its CRD changes, and when that goes, after its objects", async () => {
  const { widgets, definition } = await define();
  const config = { ...cluster.config, server: second.server };
  const first = await RawWatch.open(config, "lines", widgets);
  await onFirst("PATCH", definition, { metadata: { labels: { a: "b" } } });
  await onFirst("POST", widgets, widget("a"));
  await onFirst("PATCH", definition, { spec: { names: { shortNames: ["w"] } } });
  expect(await first.summary(Infinity)).toEqual(["ADDED a"]);
  const next = await RawWatch.open(
    config,
    "websocket",
    widgets,
    first.events[0].object.metadata.resourceVersion,
  );
  await onFirst("DELETE", definition);
  expect(await next.summary(Infinity)).toEqual(["DELETED a"]);
  expect((await onSecond("GET", widgets)).code).toBe(404);
});

test("a selector on a field of the schema narrows watches and deletes", async () => {
  const { widgets } = await define([
    version(objectOf({ color: TEXT }), { selectableFields: [{ jsonPath: ".spec.color" }] }),
  ]);
  const red = `${widgets}?fieldSelector=spec.color=red`;
  const watch = await RawWatch.open(cluster.config, "lines", red);
  for (const name of ["a", "b"]) await onFirst("POST", widgets, widget(name, { color: "blue" }));
  for (const color of ["red", "green", "red"]) await onFirst("PATCH", `${widgets}/a`, { spec: { color } });
  await onFirst("DELETE", red);
  expect(await watch.summary(4)).toEqual(["ADDED a", "DELETED a", "ADDED a", "DELETED a"]);
  watch.close();
  expect((await read(widgets)).items).toMatchObject([{ kind: "Widget", metadata: { name: "b" } }]);
});

test("status and scale are written apart from the rest", async () => {
  const scale = { specReplicasPath: ".spec.size.wanted", statusReplicasPath: ".status.size" };
  const { widgets } = await define([version(OPEN, { subresources: { status: {}, scale } })]);
  expect(
    (await onFirst("POST", widgets, { ...widget("a"), status: { size: 9 } })).body.status,
  ).toBeUndefined();
  await onFirst("PATCH", `${widgets}/a/status`, { spec: { other: 1 }, status: { size: 1 } });
  expect((await onFirst("PATCH", `${widgets}/a/scale`, { spec: { replicas: 3 } })).body).toMatchObject({
    spec: { replicas: 3 },
    status: { replicas: 1 },
  });
  const { metadata, spec } = await read(`${widgets}/a`);
  expect([metadata.generation, spec]).toEqual([2, { size: { wanted: 3 } }]);
});

test("no object outlives its CRD, though creates race the delete and the server that took it is killed", async () => {
  const { group, widgets, definition } = await define();
  await onFirst("POST", widgets, widget("held", {}, { finalizers: ["example.com/hold"] }));
  let created = 0;
  const creating = Array.from({ length: 16 }, async () => {
    for (;;) {
      const { code } = await onFirst("POST", widgets, { metadata: { generateName: "w-" } });
      if (code !== 201) return code;
      created++;
    }
  });
  await until(() => created > 200);
  await onSecond("DELETE", definition);
  await second.program.stop("SIGKILL");
  expect(new Set(await Promise.all(creating))).toEqual(new Set([403]));
  await until(async () => (await read(widgets)).items.length === 1);
  await onFirst("PATCH", `${widgets}/held`, { metadata: { finalizers: null } });
  await untilGone(definition);
  second = await startSecond();
  await define(undefined, undefined, group);
  expect((await onSecond("GET", widgets)).body.items).toEqual([]);
});

test("the controller counts, collects and sweeps the objects of a new kind, and forgets one that is gone", async () => {
  const namespace = await cluster.createNamespace();
  const [quotas, maps] = ["resourcequotas", "configmaps"].map(
    (plural) => `/api/v1/namespaces/${namespace}/${plural}`,
  );
  const counted = "count/widgets.counted.example.com";
  await onFirst("POST", quotas, { metadata: { name: "q" }, spec: { hard: { [counted]: 2 } } });
  const untilUsed = (count) =>
    until(async () => {
      const { hard, used } = (await read(`${quotas}/q`)).status;
      return hard && used?.[counted] === count;
    });
  await untilUsed(undefined);
  const { at, definition } = await define(undefined, undefined, "counted.example.com");
  const widgets = at("v1", namespace);
  const ownedBy = ({
    body: {
      apiVersion,
      kind,
      metadata: { name, uid },
    },
  }) => ({ ownerReferences: [{ apiVersion, kind, name, uid }] });
  const parent = await onFirst("POST", widgets, widget("parent"));
  await onFirst("POST", widgets, widget("child", {}, ownedBy(parent)));
  expect((await onFirst("POST", widgets, widget("third"))).code).toBe(403);
  await untilUsed("2");
  await onFirst("DELETE", `${widgets}/parent`);
  await untilGone(`${widgets}/child`);

  await onFirst("POST", maps, {
    metadata: { name: "owned", ...ownedBy(await onFirst("POST", widgets, widget("owner"))) },
  });
  await onFirst("DELETE", definition);
  await untilGone(`${maps}/owned`);
  await untilUsed(undefined);

  const swept = (await define()).at("v1", namespace);
  await onFirst("POST", swept, widget("a"));
  await onFirst("DELETE", `/api/v1/namespaces/${namespace}`);
  await untilGone(`/api/v1/namespaces/${namespace}`);
  expect((await read(swept)).items).toEqual([]);
});

describe("conversion by webhook", () => {
  let tls;
  let meddle;
  beforeEach(() => (meddle = () => undefined));
  beforeAll(async () => {
    tls = await serveTls(["127.0.0.1"], async (incoming, outgoing) => {
      const { request, ...review } = await json(incoming);
      const convertedObjects = request.objects.map(({ spec, ...object }) => ({
        ...object,
        apiVersion: request.desiredAPIVersion,
        spec: request.desiredAPIVersion.endsWith("v2") ? { mm: spec.cm * 10 } : { cm: spec.mm / 10 },
      }));
      const response = { uid: request.uid, result: { status: "Success" }, convertedObjects };
      await meddle(response);
      outgoing.end(JSON.stringify({ ...review, response }));
    });
  });
  afterAll(() => tls.stop());

  const versions = (storage = "v1") => [
    version(objectOf({ cm: COUNT }), { storage: storage === "v1", deprecated: true }),
    version(objectOf({ mm: COUNT }), {
      name: "v2",
      storage: storage === "v2",
      selectableFields: [{ jsonPath: ".spec.mm" }],
    }),
  ];
  function defineConverted() {
    const clientConfig = { url: `https://127.0.0.1:${tls.port}/`, caBundle: tls.caBundle };
    return define(versions(), {
      conversion: { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } },
    });
  }

  test("serves writes, gets and lists, and a write that changes nothing moves an object to the storage version", async () => {
    const { at, definition } = await defineConverted();
    expect((await onFirst("POST", at("v2"), widget("a", { mm: 10 }))).body.spec).toEqual({ mm: 10 });
    const { body, headers } = await onFirst("PATCH", `${at("v1")}/a`, { spec: { cm: 2 } });
    expect([body.spec, headers.warning]).toEqual([{ cm: 2 }, expect.stringMatching(/deprecated; use .*v2/)]);
    expect((await onSecond("GET", `${at("v2")}?fieldSelector=spec.mm=20`)).body.items).toMatchObject([
      { spec: { mm: 20 } },
    ]);

    const touch = async () => (await onFirst("PATCH", `${at("v2")}/a`, {})).body.metadata.resourceVersion;
    expect(await touch()).toBe(body.metadata.resourceVersion);
    await onFirst("PATCH", definition, { spec: { versions: versions("v2") } });
    expect(await touch()).not.toBe(body.metadata.resourceVersion);
    meddle = (response) => (response.result.status = "Failure");
    expect((await onSecond("GET", `${at("v2")}/a`)).body.spec).toEqual({ mm: 20 });
  });

  test("keeps a watch in order while the webhook is slow", async () => {
    const { at } = await defineConverted();
    const watch = await RawWatch.open(cluster.config, "lines", at("v2"));
    let release;
    const held = new Promise((resolve) => (release = resolve));
    meddle = ({ convertedObjects }) => convertedObjects[0].spec.mm === 10 && held;
    await onFirst("POST", at(), widget("a", { cm: 1 }));
    for (const cm of [2, 3, 4]) await onFirst("PATCH", `${at()}/a`, { spec: { cm } });
    release();
    await watch.summary(4).finally(watch.close);
    expect(watch.events.map(({ object }) => object.spec.mm)).toEqual([10, 20, 30, 40]);
  });

  test.each([
    ["fails", (response) => (response.result = { status: "Failure", message: "no way" }), /no way/],
    ["renames", (response) => (response.convertedObjects[0].metadata.name = "b"), /changed metadata.name/],
    ["loses objects", (response) => response.convertedObjects.pop(), /0 objects for 1/],
  ])("a webhook that %s gives 500, and can't keep its CRD", async (_name, fault, message) => {
    const { at, definition } = await defineConverted();
    meddle = fault;
    await onFirst("POST", at(), widget("a", { cm: 1 }));
    const watch = await RawWatch.open(cluster.config, "lines", at("v2"));
    await until(() => watch.hasEnded);
    const failure = { code: 500, message: expect.stringMatching(message) };
    expect([await read(at("v2")), watch.events[0].object]).toMatchObject([failure, failure]);
    await onFirst("DELETE", definition);
    await untilGone(definition);
  });
});

describeWith(["kubectl"], "kubectl", () => {
  test("applies, explains and prints a custom kind by its short name", async () => {
    const schema = objectOf({ size: { ...COUNT, description: "How large it is." } });
    const columns = { additionalPrinterColumns: [{ name: "Size", type: "integer", jsonPath: ".spec.size" }] };
    const { group } = await define([version(schema, columns)], {
      names: { plural: "widgets", kind: "Widget", shortNames: ["wd"] },
    });
    await cluster.kubectl(
      ["apply", "--server-side", "-f", "-"],
      JSON.stringify({ apiVersion: `${group}/v1`, kind: "Widget", ...widget("a", { size: 7 }) }),
    );
    expect(await cluster.kubectl(["get", "wd"])).toMatch(/NAME +SIZE\na +7/);
    for (const output of ["plaintext", "plaintext-openapiv2"])
      expect(await cluster.kubectl(["explain", "wd.spec.size", "--output", output])).toContain(
        "How large it is.",
      );
  });
});
