// A CRD of a case's own, whose group is named after the case.
import { isConditionTrue } from "@reddwarf/core";
import { DEFINITIONS, widgetsOf } from "../../packages/apiserver/test/custom/fixture";
import { changed } from "../../packages/apiserver/test/kinds/samples";
import { applyAt, eventually, get, given, post, type Step } from "./steps";

export * from "../../packages/apiserver/test/custom/fixture";

export const GROUP = "$name.example.com";
export const DEFINITION = `${DEFINITIONS}/widgets.${GROUP}`;
export const widgetsIn = (version: string) => `/apis/${GROUP}/${version}/namespaces/$ns/widgets`;
export const WIDGETS = widgetsIn("v1");
export const WIDGET = `${WIDGETS}/a`;

export const definition = (versions?: object[], changes = {}) => changed(widgetsOf(GROUP, versions), changes);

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
  const served = `/apis/${group}/${versions.findLast((each) => each.served).name}`;
  return given(
    post(DEFINITIONS, crd),
    eventually(
      ({ status }) => isConditionTrue(status.conditions, "Established"),
      get(`${DEFINITIONS}/${crd.metadata.name}`),
    ),
    eventually(({ resources }) => resources?.some(({ name }) => name === names.plural), get(served)),
    eventually(200, get(`${served}/${names.plural}`)),
  );
}
