import type { Difference } from "./differences";
import {
  defined,
  definition,
  DEFINITION,
  DEFINITIONS,
  GROUP,
  objectOf,
  version,
  widget,
  WIDGET,
  WIDGETS,
} from "./harness/custom";
import { edit, eventually, get, given, merge, only, post } from "./harness/steps";

const offer = (crd) => post(`${DEFINITIONS}?dryRun=All`, crd);
const kind = (spec?: object, more?: object) => defined(definition([version(spec, more)]));
const RULES = "x-kubernetes-validations";
const SCALE = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" };
const approved = { "api-approved.kubernetes.io": "unapproved" };

export const CUSTOM_DIFFERENCES: Difference[] = [
  {
    row: ["A new CRD", "is established a moment later", "is established in the answer to its create"],
    examples: [only(["status"], post(DEFINITIONS, definition()))],
    covers: /\nKubernetes .*managedFields\.kube-apiserver Update apiextensions/,
  },
  {
    row: ["A CRD with a name that another in its group has", "201, and never established", "422"],
    examples: [
      [
        defined(),
        post(
          DEFINITIONS,
          definition(undefined, { "metadata.name": `others.${GROUP}`, "spec.names.plural": "others" }),
        ),
      ],
    ],
  },
  {
    row: ["A CRD named like a built-in resource", "201", "422"],
    examples: [
      offer(
        definition(undefined, {
          metadata: { name: "leases.coordination.k8s.io", annotations: approved },
          "spec.group": "coordination.k8s.io",
          "spec.names.plural": "leases",
        }),
      ),
    ],
  },
  {
    row: ["A pattern of more than 10,000 parts, with its repeats written out", "201", "422"],
    examples: [offer(definition([version({ type: "string", pattern: "(abcdefghijk){1000}" })]))],
  },
  {
    row: ["An object whose checks take more than 0.5 s of processor time", "201", "422"],
    examples: [
      [
        kind({ type: "string", not: { pattern: "0[01]{1000}[bc]" } }),
        post(WIDGETS, widget(Array.from({ length: 40_000 }, (_, n) => n.toString(2)).join(""))),
      ],
    ],
  },
  {
    row: ["A rule on a value whose schema has no type", "422, as an internal error", "422, at the rule"],
    examples: [
      offer(
        definition([version({ "x-kubernetes-preserve-unknown-fields": true, [RULES]: [{ rule: "true" }] })]),
      ),
    ],
    covers: /^CRD schema: \{"x-kubernetes-preserve-unknown-fields":true,"x-kubernetes-validations".*\n/,
  },
  {
    row: ["A whole number under a `multipleOf` with a fraction", "422", "201"],
    examples: [[kind({ type: "number", multipleOf: 0.5 }), post(WIDGETS, widget(1))]],
  },
  {
    row: [
      "An update that leaves a value as it was, where that breaks a newer rule",
      "200, with a warning",
      "200",
    ],
    examples: [
      [
        kind(),
        given(
          post(WIDGETS, widget({ size: 1 })),
          edit(DEFINITION, {
            "spec.versions": [
              version(
                objectOf(
                  { size: { type: "integer" }, sign: { type: "string", default: "a" } },
                  { [RULES]: [{ rule: "self.size > 1" }] },
                ),
              ),
            ],
          }),
          eventually(({ spec }) => spec?.sign, get(WIDGET)),
        ),
        merge(WIDGET, { status: {} }),
      ],
    ],
  },
  {
    row: ["The scale of an object that has no replicas set", "500", "200, with 0"],
    examples: [
      [
        kind(undefined, { subresources: { scale: SCALE } }),
        given(post(WIDGETS, widget({}))),
        get(`${WIDGET}/scale`),
      ],
    ],
  },
  {
    row: ["Labels sent to an object's status, which both drop", "count for `managedFields`", "do not"],
    examples: [
      [
        kind(undefined, { subresources: { status: {} } }),
        given(post(WIDGETS, widget({}))),
        merge(`${WIDGET}/status`, { metadata: { labels: { a: "b" } } }),
      ],
    ],
  },
];
