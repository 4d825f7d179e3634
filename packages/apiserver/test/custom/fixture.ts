export const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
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

export const widgetsOf = (group: string, versions: object[] = [version()], more = {}) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `widgets.${group}` },
  spec: { group, scope: "Namespaced", names: { plural: "widgets", kind: "Widget" }, versions, ...more },
});

/** Such as `Required spec.size`. */
export const causesOf = (causes = []) =>
  [...new Set(causes.map(({ reason, field }) => `${reason.replace("FieldValue", "")} ${field}`))].sort();
