// Joins the OpenAPI schemas and the Go layouts into the table that packages/apiserver/src/schema/table.ts describes.

/** Types that are one value in JSON. */
const WRAPPERS = new Set([
  "Quantity",
  "IntOrString",
  "Time",
  "MicroTime",
  "RawExtension",
  "FieldsV1",
  "JSON",
  "JSONSchemaPropsOrArray",
  "JSONSchemaPropsOrBool",
  "JSONSchemaPropsOrStringArray",
]);

/** `schemas` come in order of precedence: of two types with one name, the later gets its group as a prefix. */
export function buildStructure(schemas, goStructs) {
  const names = new Map();
  const taken = new Set();
  for (const id of Object.keys(schemas)) {
    const [group, version, name] = id.split(".").slice(-3);
    if (name === "Patch" || name === "WatchEvent") continue;
    names.set(id, taken.has(name) ? capitalize(group) + capitalize(version) + name : name);
    taken.add(name);
  }

  function typeOf(schema) {
    const reference = schema.$ref ?? schema.allOf?.[0].$ref;
    if (reference) return names.get(reference.split("/").at(-1));
    if (schema.type === "array") return "ExtraValue";
    if (schema.format === "byte") return "bytes";
    return schema.type === "integer" || schema.type === "number" ? schema.format : schema.type;
  }

  function describeField(schema, go, required) {
    const element = schema.items ?? schema.additionalProperties ?? schema;
    const type = typeOf(element);
    return {
      type,
      shape: schema.items ? "list" : schema.additionalProperties ? "map" : undefined,
      required: required || undefined,
      pointer: go.pointer || undefined,
      keepsEmpty: (!go.omitsEmpty && !go.omitsZero) || undefined,
      omitsZero: go.omitsZero || undefined,
      proto: go.proto,
      enum: element.enum,
      default: schema.default && typeof schema.default !== "object" ? schema.default : undefined,
      listType: schema["x-kubernetes-list-type"],
      listKeys: schema["x-kubernetes-list-map-keys"],
      mapType: schema["x-kubernetes-map-type"],
      patchStrategy: schema["x-kubernetes-patch-strategy"],
      patchMergeKey: schema["x-kubernetes-patch-merge-key"],
    };
  }

  const table = {};
  for (const [id, name] of names) {
    if (WRAPPERS.has(name)) continue;
    const schema = schemas[id];
    const layout = schema.properties ? goStructs.get(goName(id))() : [];
    const fields = layout
      .filter((go) => schema.properties[go.name])
      .map((go) => [
        go.name,
        describeField(schema.properties[go.name], go, schema.required?.includes(go.name)),
      ]);
    if (fields.length !== Object.keys(schema.properties ?? {}).length)
      throw new Error(`${id}: the sources disagree`);
    const kinds = schema["x-kubernetes-group-version-kind"];
    table[name] = {
      id,
      gvk: kinds?.length === 1 ? kinds[0] : undefined,
      mapType: schema["x-kubernetes-map-type"],
      fields: Object.fromEntries(fields),
    };
  }
  return table;
}

const capitalize = (word) => word[0].toUpperCase() + word.slice(1);

/** io.k8s.api.core.v1.Pod -> k8s.io/api/core/v1.Pod */
function goName(id) {
  const parts = id.split(".").slice(2);
  return `k8s.io/${parts.slice(0, -1).join("/")}.${parts.at(-1)}`;
}
