// What is taken as a CRD, and what becomes of it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { withoutDeclared } from "./differences";
import { compare, play } from "./harness/cases";
import {
  defined,
  definition,
  DEFINITION,
  DEFINITIONS,
  GROUP,
  objectOf,
  OPEN,
  version,
  widget,
  WIDGET,
  WIDGETS,
} from "./harness/custom";
import { expectAgreement } from "./harness/essence";
import { TABLE } from "./harness/objects";
import { useServers } from "./harness/servers";
import { edit, eventually, get, given, merge, only, post, remove } from "./harness/steps";

const servers = useServers({ controllers: false });
const { fields, roots } = parse(readFileSync(join(__dirname, "custom-schemas.yaml"), "utf8"));

const offer = (versions?: object[], changes?: object) =>
  only(["spec"], post(`${DEFINITIONS}?dryRun=All`, definition(versions, changes)));
const inVersion = (more) => offer([version(OPEN, more)]);
const inSpec = (key: string, value: unknown) => offer(undefined, { [`spec.${key}`]: value });
const withRoot = (openAPIV3Schema, more = {}) => inVersion({ schema: { openAPIV3Schema }, ...more });
const V2 = version(OPEN, { name: "v2", storage: false });
const hook = (webhook) => inSpec("conversion", { strategy: "Webhook", webhook });
const inGroup = (group: string, approval?: string) =>
  offer(undefined, {
    "spec.group": group,
    metadata: {
      name: `widgets.${group}`,
      annotations: approval && { "api-approved.kubernetes.io": approval },
    },
  });
const selecting = (...paths: string[]) =>
  offer([
    version(objectOf({ a: { type: "string" }, b: { type: "number" }, c: OPEN }), {
      selectableFields: paths.map((jsonPath) => ({ jsonPath })),
    }),
  ]);

test.each([
  ...fields.map((schema) => [JSON.stringify(schema), offer([version(schema)])]),
  ...roots.map((schema) => [`root ${JSON.stringify(schema)}`, withRoot(schema)]),
])("schema %s", async (title, step) => {
  expectAgreement(withoutDeclared(`CRD schema: ${title}`, (await play(servers, step)).lines));
});

compare(servers, "CRDs", {
  "201 gets defaults": offer(),
  "422 is empty": post(DEFINITIONS, { metadata: { name: "a" } }),
  "422 has another name": offer(undefined, { "metadata.name": "a.example.com" }),
  "422 has a group without a dot": inGroup("example"),
  "422 is in a protected group": inGroup("compare.k8s.io"),
  "422 has an approval that says nothing": inGroup("compare.kubernetes.io", "yes"),
  "201 is approved": inGroup("compare.k8s.io", "https://example.com/1"),
  "201 is openly unapproved": inGroup("compare.k8s.io", "unapproved, a test"),
  "422 has bad names": inSpec("names", {
    plural: "widgets",
    singular: "A",
    kind: "A_",
    listKind: "A_",
    shortNames: ["1a"],
    categories: ["a.b"],
  }),
  "422 has a bad scope": inSpec("scope", "Global"),
  "422 keeps all unknown fields": inSpec("preserveUnknownFields", true),
  "422 has no schema": inVersion({ schema: null }),
  "422 has a bad version name": inVersion({ name: "V1" }),
  "422 stores in no version": inVersion({ storage: false }),
  "422 stores in two versions": offer([version(), version(OPEN, { name: "v2" })]),
  "422 has a version twice": offer([version(), version(OPEN, { storage: false })]),
  "422 has a bad schema in one version": offer([version(), { ...version({}), name: "v2", storage: false }]),
  "422 warns of a version that is not deprecated": inVersion({ deprecationWarning: "old" }),
  "422 warns in two lines": inVersion({ deprecated: true, deprecationWarning: "a\nb" }),
  "422 ties its status to the rest": withRoot(
    { ...OPEN, oneOf: [{ required: ["spec"] }] },
    { subresources: { status: {} } },
  ),
  "422 scales by bad paths": inVersion({
    subresources: {
      scale: { specReplicasPath: ".status.a", statusReplicasPath: "", labelSelectorPath: "a" },
    },
  }),
  "422 has bad columns": inVersion({
    additionalPrinterColumns: [{}, { name: "a", type: "text", format: "long", jsonPath: "a" }],
  }),
  "201 selects by a field": selecting(".spec.a"),
  "422 selects by bad fields": selecting(
    "",
    ".spec.a",
    ".spec.a",
    ".spec.b",
    ".spec.c.d",
    ".metadata.name",
    "spec",
    ".spec['a']",
  ),
  "422 has an unknown strategy": inSpec("conversion", { strategy: "Guess" }),
  "422 has no webhook": hook(undefined),
  "422 has a bad webhook": hook({
    clientConfig: { url: "http://127.0.0.1/?a" },
    conversionReviewVersions: ["v9", "v9"],
  }),
  "201 has a Service as its webhook": hook({
    clientConfig: { service: { namespace: "a", name: "b" } },
    conversionReviewVersions: ["v1"],
  }),
  "422 has a webhook that it doesn't use": inSpec("conversion", {
    strategy: "None",
    webhook: { clientConfig: { url: "https://127.0.0.1" }, conversionReviewVersions: ["v1"] },
  }),

  "200 is established": [
    defined(),
    only(["status", "metadata.generation"], get(DEFINITION)),
    only(["columnDefinitions"], get(DEFINITION, TABLE)),
  ],
  "422 changes its scope or kind": [
    defined(),
    edit(DEFINITION, { "spec.scope": "Cluster", "spec.names.kind": "Gadget" }),
  ],
  "200 drops a version once it is no longer stored": [
    defined(definition([version(), V2])),
    only(
      ["status.storedVersions"],
      edit(DEFINITION, { "spec.versions.0.storage": false, "spec.versions.1.storage": true }),
    ),
    edit(DEFINITION, { "spec.versions": [{ ...V2, storage: true }] }),
    given(merge(`${DEFINITION}/status`, { status: { storedVersions: ["v2"] } })),
    only(
      ["status.storedVersions", "metadata.generation"],
      edit(DEFINITION, { "spec.versions": [{ ...V2, storage: true }] }),
    ),
  ],
  "200 is in discovery": [
    defined(
      definition(
        [
          version(OPEN, {
            subresources: {
              status: {},
              scale: { specReplicasPath: ".spec.a", statusReplicasPath: ".status.a" },
            },
          }),
          { ...V2, name: "v3beta1" },
          { ...V2, name: "v4", served: false },
          V2,
        ],
        {
          "spec.names": {
            plural: "widgets",
            singular: "one",
            kind: "Widget",
            shortNames: ["w"],
            categories: ["things"],
          },
        },
      ),
    ),
    get(`/apis/${GROUP}`),
    only(
      ({ resources }) =>
        Object.fromEntries(
          resources.map((each) => [
            each.name,
            { ...each, verbs: each.verbs.toSorted(), storageVersionHash: undefined },
          ]),
        ),
      get(`/apis/${GROUP}/v1`),
    ),
  ],
  "404 waits for its objects when it is deleted": [
    defined(),
    given(post(WIDGETS, widget({}, { metadata: { name: "a", finalizers: ["example.com/hold"] } }))),
    only(
      [
        "metadata.finalizers",
        "metadata.generation",
        "metadata.deletionGracePeriodSeconds",
        "status.conditions",
      ],
      remove(DEFINITION),
    ),
    only(
      ["metadata.generation"],
      eventually(({ metadata }) => metadata.deletionTimestamp, get(WIDGET)),
    ),
    post(WIDGETS, widget({}, { metadata: { name: "b" } })),
    given(merge(WIDGET, { metadata: { finalizers: null } })),
    eventually(404, get(DEFINITION)),
  ],
});
