// What becomes of the objects of a CRD.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { withoutDeclared } from "./differences";
import { compare, play } from "./harness/cases";
import {
  applyWidget,
  defined,
  definition,
  DEFINITION,
  GROUP,
  objectOf,
  OPEN,
  version,
  widget,
  WIDGET,
  WIDGETS,
  widgetsIn,
} from "./harness/custom";
import { expectAgreement } from "./harness/essence";
import { map, MAP, TABLE } from "./harness/objects";
import { useServers } from "./harness/servers";
import {
  create,
  edit,
  eventually,
  get,
  given,
  jsonPatch,
  merge,
  only,
  post,
  put,
  remove,
  strategic,
  watch,
} from "./harness/steps";

const servers = useServers();
const VALUES = parse(readFileSync(join(__dirname, "custom-values.yaml"), "utf8"));

// Kubernetes holds up creates for two seconds after a CRD is made, so these wait together.
test.concurrent.each(VALUES.map(([schema, ...values]) => [JSON.stringify(schema), schema, values]))(
  "values of %s",
  async (title, schema, values) => {
    const offers = values.map((value) => post(`${WIDGETS}?dryRun=All`, widget(value)));
    const { lines } = await play(servers, [defined(definition([version(schema)])), ...offers]);
    expectAgreement(withoutDeclared(`custom values: ${title}`, lines));
  },
);

const [TEXT, COUNT] = [{ type: "string" }, { type: "integer" }];
const kind = (spec?: object, more?: object) => defined(definition([version(spec, more)]));
const make = (spec?: unknown, rest?: object) => post(WIDGETS, widget(spec, rest));
const STATUS = { subresources: { status: {} } };
const SCALE = {
  subresources: {
    status: {},
    scale: {
      specReplicasPath: ".spec.size.wanted",
      statusReplicasPath: ".status.size",
      labelSelectorPath: ".status.pods",
    },
  },
};
const PORTS = {
  type: "array",
  maxItems: 9,
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["port", "protocol"],
  items: objectOf({ port: COUNT, protocol: { ...TEXT, default: "TCP" }, name: TEXT }, { required: ["port"] }),
};
const MIXED = objectOf({
  ports: PORTS,
  tags: { type: "array", items: TEXT, "x-kubernetes-list-type": "set" },
  args: { type: "array", items: TEXT },
  labels: { type: "object", additionalProperties: TEXT },
  whole: { type: "object", additionalProperties: TEXT, "x-kubernetes-map-type": "atomic" },
  free: { "x-kubernetes-preserve-unknown-fields": true },
  size: { ...COUNT, default: 1 },
});
const SPEC_SCHEMA = "spec.versions.0.schema.openAPIV3Schema.properties.spec";
const column = (type: string, jsonPath: string) => ({ name: jsonPath, type, jsonPath, priority: 0 });

compare(servers, "custom objects", {
  "404 take every verb": [
    kind(),
    make({ a: 1 }),
    make({ a: 1 }),
    get(WIDGET),
    only(["kind", "apiVersion", "items"], get(WIDGETS)),
    put(WIDGET, widget({ a: 2 })),
    edit(WIDGET, { "spec.a": 2 }),
    merge(WIDGET, { metadata: { labels: { a: "b" } } }),
    jsonPatch(WIDGET, [{ op: "add", path: "/status", value: { a: 1 } }]),
    strategic(WIDGET, { spec: { a: 3 } }),
    get(`${WIDGET}/status`),
    remove(WIDGET),
    get(WIDGET),
  ],
  "400 are strict when asked": [
    kind(objectOf({})),
    post(`${WIDGETS}?fieldValidation=Strict`, widget({ a: 1 })),
  ],
  "201 lose unknown metadata": [
    kind(),
    make({}, { metadata: { name: "a", other: 1, finalizers: ["plain"] }, other: 1 }),
  ],
  "400 are of another version": [kind(), make(undefined, { apiVersion: `${GROUP}/v2` })],
  "422 have a bad name": [kind(), make({}, { metadata: { name: "A" } })],
  "422 break a rule at the root": [
    kind(OPEN, {
      schema: {
        openAPIV3Schema: objectOf(
          { metadata: objectOf({ name: { ...TEXT, minLength: 2 } }) },
          { "x-kubernetes-validations": [{ rule: "self.metadata.name == 'only'" }] },
        ),
      },
    }),
    make(),
  ],
  "200 have a status apart": [
    kind(OPEN, STATUS),
    make({ a: 1 }, { status: { a: 1 } }),
    merge(`${WIDGET}/status`, { spec: { a: 2 }, status: { a: 2 } }),
    merge(WIDGET, { spec: { a: 3 }, status: { a: 3 } }),
    merge(`${WIDGET}/status`, { status: 1 }),
    merge(`${WIDGET}/status`, { status: null }),
  ],
  "422 scale": [
    kind(OPEN, SCALE),
    given(make({ size: { wanted: 1 } }), merge(`${WIDGET}/status`, { status: { size: 1, pods: "a=b" } })),
    get(`${WIDGET}/scale`),
    merge(`${WIDGET}/scale`, { spec: { replicas: 0 } }),
    edit(`${WIDGET}/scale`, { "spec.replicas": 4 }),
    get(WIDGET),
    merge(WIDGET, { spec: { size: { wanted: -1 } } }),
  ],
  "200 have columns": [
    kind(OPEN, {
      additionalPrinterColumns: [
        column("string", '.spec.list[?(@.type=="b")].n'),
        column("integer", ".spec.list[?(@.n > 1.0)].n"),
        column("number", ".spec.list[-1].n"),
        column("string", ".spec.list[*].type"),
        column("string", ".spec.list"),
        column("string", ".spec.a\\.b"),
        column("string", ".spec..type"),
        column("boolean", ".spec.on"),
        column("boolean", ".spec.list"),
        column("date", ".metadata.creationTimestamp"),
        column("date", ".spec.list[0].type"),
        { ...column("string", ".spec.none"), priority: 1 },
      ],
    }),
    given(
      make({
        list: [
          { type: "a", n: 0.5 },
          { type: "b", n: 2.5 },
        ],
        "a.b": "c",
        on: false,
      }),
    ),
    only(["columnDefinitions", "rows.0.cells"], get(WIDGETS, TABLE)),
  ],
  "200 have an age": [kind(), given(make()), only(["columnDefinitions", "rows.0.cells"], get(WIDGET, TABLE))],
  "400 are selected by field": [
    kind(objectOf({ color: TEXT, size: COUNT }), {
      selectableFields: [{ jsonPath: ".spec.color" }, { jsonPath: ".spec.size" }],
    }),
    given(make({ color: "red", size: 1 }), make({}, { metadata: { name: "b" } })),
    ...["spec.color=red,spec.size=1", "spec.color!=red", "spec.size="].map((selector) =>
      only(["items"], get(`${WIDGETS}?fieldSelector=${selector}`)),
    ),
    get(`${WIDGETS}?fieldSelector=spec.other=a`),
  ],
  "200 are applied by list and map type": [
    kind(MIXED),
    applyWidget(
      "ann",
      widget({
        ports: [{ port: 1, name: "a" }],
        tags: ["a"],
        args: ["a"],
        labels: { a: "a" },
        whole: { a: "a" },
        free: { a: { b: [1] } },
      }),
    ),
    applyWidget(
      "bob",
      widget({ ports: [{ port: 2 }], tags: ["b"], labels: { b: "b" }, free: { a: { c: 1 } } }),
    ),
    applyWidget(
      "cyd",
      widget({ ports: [{ port: 1, name: "c" }], args: ["c"], whole: { c: "c" }, free: { a: { b: [2] } } }),
    ),
    applyWidget("ann", widget({ args: ["b"], size: 2 })),
    merge(WIDGET, { spec: { free: { a: 1 }, tags: ["b", "c"] } }),
    applyWidget("bob", widget({ free: [1] }), "&force=true"),
    applyWidget("ann", widget()),
  ],
  "422 compare with their past": [
    kind(
      objectOf({
        ports: {
          ...PORTS,
          items: {
            ...PORTS.items,
            "x-kubernetes-validations": [
              { rule: "self.port == oldSelf.port && has(self.name) == has(oldSelf.name)" },
            ],
          },
        },
      }),
    ),
    given(make({ ports: [{ port: 1, name: "a" }] })),
    merge(WIDGET, { spec: { ports: [{ port: 2 }, { port: 1, name: "b" }] } }),
    merge(WIDGET, { spec: { ports: [{ port: 1 }] } }),
  ],
  "422 keep what a stricter schema would refuse": [
    kind(objectOf({ a: TEXT, b: TEXT, gone: TEXT, list: { type: "array", items: TEXT } })),
    given(make({ a: "long", gone: "a", list: ["long"] })),
    given(
      edit(DEFINITION, {
        [SPEC_SCHEMA]: objectOf({
          a: { ...TEXT, maxLength: 1 },
          b: TEXT,
          added: { ...COUNT, default: 1 },
          list: { type: "array", items: { ...TEXT, maxLength: 1 } },
        }),
      }),
    ),
    eventually(({ spec }) => spec?.added, get(WIDGET)),
    merge(WIDGET, { spec: { b: "b" } }),
    merge(WIDGET, { spec: { list: ["long", "a"] } }),
    merge(WIDGET, { spec: { a: "longer" } }),
  ],
  "200 are served in several versions": [
    defined(
      definition([
        version(objectOf({ a: TEXT, b: { ...TEXT, default: "b" } }), { deprecated: true }),
        version(objectOf({ a: TEXT, c: { ...TEXT, default: "c" } }), { name: "v2", storage: false }),
      ]),
    ),
    post(widgetsIn("v2"), widget({ a: "a" }, { apiVersion: `${GROUP}/v2` })),
    get(WIDGET),
    only(["items"], get(widgetsIn("v2"))),
    watch(`${widgetsIn("v2")}?watch=true`, 1),
    only(["spec", "metadata.generation"], merge(WIDGET, { spec: { a: "b" } })),
  ],
  "404 take their dependents along": [
    kind(),
    given(
      make(),
      create(
        map({ ownerReferences: [{ apiVersion: `${GROUP}/v1`, kind: "Widget", name: "a", uid: "$uid" }] }),
      ),
      remove(WIDGET),
    ),
    eventually(404, get(MAP)),
  ],
});
