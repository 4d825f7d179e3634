// A CRD of a case's own, whose group is named after the case.
import { isConditionTrue } from "@reddwarf/core";
import { changed } from "../../packages/apiserver/test/kinds/samples";
import { applyAt, eventually, get, given, post, type Step } from "./steps";

export const GROUP = "$name.example.com";
export const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const DEFINITION = `${DEFINITIONS}/widgets.${GROUP}`;
export const widgetsIn = (version: string) => `/apis/${GROUP}/${version}/namespaces/$ns/widgets`;
export const WIDGETS = widgetsIn("v1");
export const WIDGET = `${WIDGETS}/a`;

export const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
export const objectOf = (properties, more = {}) => ({ type: "object", properties, ...more });

/** `spec` is the schema of the spec alone. */
export const version = (spec: object = OPEN, more = {}) => ({
  name: "v1",
  served: true,
  storage: true,
  schema: { openAPIV3Schema: objectOf({ spec, status: OPEN }) },
  ...more,
});

export const definition = (versions: object[] = [version()], changes = {}) =>
  changed(
    {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `widgets.${GROUP}` },
      spec: { group: GROUP, scope: "Namespaced", names: { plural: "widgets", kind: "Widget" }, versions },
    },
    changes,
  );

export const widget = (spec?: unknown, rest = {}) => ({
  apiVersion: `${GROUP}/v1`,
  kind: "Widget",
  metadata: { name: "a" },
  spec,
  ...rest,
});

export const applyWidget = (manager: string, object, query = "") =>
  applyAt(`${WIDGET}?fieldManager=${manager}${query}`, object);

/** Creates a CRD, and waits until Kubernetes has got round to serving it. */
export function defined(crd = definition()): Step {
  const { group, names, versions } = crd.spec;
  return given(
    post(DEFINITIONS, crd),
    eventually(
      ({ status }) => isConditionTrue(status.conditions, "Established"),
      get(`${DEFINITIONS}/${crd.metadata.name}`),
    ),
    eventually(
      ({ resources }) => resources?.some(({ name }) => name === names.plural),
      get(`/apis/${group}/${versions.at(-1).name}`),
    ),
    eventually(200, get(`/apis/${group}/${versions.at(-1).name}/${names.plural}`)),
  );
}
