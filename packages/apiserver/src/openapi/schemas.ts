// The table of structures, as JSON Schema.
import { getOwn, type JsonObject } from "@reddwarf/core";
import { type FieldSchema, SCHEMA_UNIONS, structNamed, structOf, type StructSchema } from "../schema/table";
import { describeCustom, typeFields } from "./custom";
import { describeField, describeType } from "./descriptions";

export type Dialect = "v2" | "v3";

const META = "io.k8s.apimachinery.pkg.apis.meta.v1";
const EXTENSIONS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";

const PRIMITIVES: Record<string, JsonObject> = {
  string: { type: "string" },
  bytes: { type: "string", format: "byte" },
  boolean: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  double: { type: "number", format: "double" },
  ExtraValue: { type: "array", items: { type: "string" } },
};

/** The named types that are no structs. v2 has no unions, so there `type` stands for `oneOf`. */
const WRAPPERS: Record<string, { id: string; type?: string; format?: string; oneOf?: string[] }> = {
  Quantity: {
    id: "io.k8s.apimachinery.pkg.api.resource.Quantity",
    type: "string",
    oneOf: ["string", "number"],
  },
  IntOrString: {
    id: "io.k8s.apimachinery.pkg.util.intstr.IntOrString",
    type: "string",
    format: "int-or-string",
    oneOf: ["integer", "string"],
  },
  Time: { id: `${META}.Time`, type: "string", format: "date-time" },
  MicroTime: { id: `${META}.MicroTime`, type: "string", format: "date-time" },
  FieldsV1: { id: `${META}.FieldsV1`, type: "object" },
  Patch: { id: `${META}.Patch`, type: "object" },
  RawExtension: { id: "io.k8s.apimachinery.pkg.runtime.RawExtension", type: "object" },
  ...Object.fromEntries(
    ["JSON", ...Object.keys(SCHEMA_UNIONS)].map((name) => [name, { id: `${EXTENSIONS}.${name}` }]),
  ),
};

/** The schemas of one document: those that it refers to, and no others. */
export class Schemas {
  readonly byId: JsonObject = {};

  constructor(readonly dialect: Dialect) {}

  /** The schema of a value of a type, which is a reference unless the type is primitive. */
  ofType(type: string): JsonObject {
    const wrapper = getOwn(WRAPPERS, type);
    if (!wrapper) return getOwn(PRIMITIVES, type) ?? this.ofStruct(structNamed(type));
    const { id, oneOf, format } = wrapper;
    const form =
      oneOf && this.dialect === "v3"
        ? { oneOf: oneOf.map((one) => ({ type: one })) }
        : { type: wrapper.type };
    this.byId[id] ??= { description: describeType(type), ...form, format };
    return this.reference(id);
  }

  ofStruct(struct: StructSchema): JsonObject {
    if (!(struct.id in this.byId)) {
      // The place is taken first, since a type may hold itself.
      this.byId[struct.id] = {};
      this.byId[struct.id] = struct.custom
        ? describeCustom(struct, struct.custom.source, this)
        : this.define(struct);
    }
    return this.reference(struct.id);
  }

  /** The list of a kind. A custom kind names its own. */
  ofList(item: StructSchema, listKind: string | undefined): JsonObject {
    const { group = "", version = "", kind = "" } = item.gvk ?? {};
    if (!listKind) return this.ofStruct(structOf({ group, version, kind: `${kind}List` }));
    const id = item.id.slice(0, -kind.length) + listKind;
    this.byId[id] ??= {
      type: "object",
      required: ["items"],
      properties: {
        ...typeFields(),
        metadata: this.ofField({ type: "ListMeta" }, undefined),
        items: { type: "array", items: this.ofStruct(item) },
      },
      "x-kubernetes-group-version-kind": [{ group, kind: listKind, version }],
    };
    return this.reference(id);
  }

  private reference(id: string): JsonObject {
    return { $ref: `#/${this.dialect === "v3" ? "components/schemas" : "definitions"}/${id}` };
  }

  private define({ id, gvk, mapType, fields }: StructSchema): JsonObject {
    const name = id.slice(id.lastIndexOf(".") + 1);
    const entries = Object.entries(fields);
    const required = entries.filter(([, field]) => field.required).map(([key]) => key);
    return {
      description: describeType(name),
      type: "object",
      required: required.length > 0 ? required : undefined,
      properties: Object.fromEntries(
        entries.map(([key, field]) => [key, this.ofField(field, describeField(name, key))]),
      ),
      "x-kubernetes-group-version-kind": gvk && [gvk],
      "x-kubernetes-map-type": mapType,
    };
  }

  ofField(field: FieldSchema, description: string | undefined): JsonObject {
    const { type, shape } = field;
    const plain = this.ofType(type);
    // v3 ignores whatever stands beside a reference.
    const element = {
      ...(plain.$ref && this.dialect === "v3" ? { allOf: [plain] } : plain),
      enum: field.enum?.slice(),
    };
    const container =
      shape === "list"
        ? { type: "array", items: element }
        : { type: "object", additionalProperties: element };
    return {
      description,
      ...(shape ? container : element),
      default: this.dialect === "v3" ? field.default : undefined,
      "x-kubernetes-list-map-keys": field.listKeys?.slice(),
      "x-kubernetes-list-type": field.listType,
      "x-kubernetes-map-type": field.mapType,
      "x-kubernetes-patch-merge-key": field.patchMergeKey,
      "x-kubernetes-patch-strategy": field.patchStrategy,
    };
  }
}
