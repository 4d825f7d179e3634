import type { Json, JSONSchemaProps, Resource } from "@reddwarf/core";
import type { ObjectShape } from "../managed-fields/shape";
import type { Normalized } from "./normalize";
import generated from "@reddwarf/core/structure.json";

/** The types that are one value in JSON. Any other type is a key of the table, or of SCHEMA_UNIONS. */
export type ScalarType =
  | "string"
  | "bytes"
  | "boolean"
  | "int32"
  | "int64"
  | "double"
  | "JSON"
  | "Quantity"
  | "IntOrString"
  | "Time"
  | "MicroTime"
  | "ExtraValue"
  | "RawExtension"
  | "FieldsV1";

/** The places in a CRD that hold a schema or else this. */
export const SCHEMA_UNIONS: Readonly<Record<string, FieldSchema>> = {
  JSONSchemaPropsOrBool: { type: "boolean", keepsEmpty: true },
  JSONSchemaPropsOrArray: { type: "JSONSchemaProps", shape: "list", keepsEmpty: true },
  JSONSchemaPropsOrStringArray: { type: "string", shape: "list", keepsEmpty: true },
};

export interface FieldSchema {
  /** Of the value, or of each element where there is a `shape`. */
  readonly type: string;
  readonly shape?: "list" | "map";
  readonly required?: boolean;
  /** Unset and zero are told apart, as in `replicas: 0`. */
  readonly pointer?: boolean;
  /** Written even when it is empty. */
  readonly keepsEmpty?: boolean;
  /** A time that is left out, not written as null, while unset. */
  readonly omitsZero?: boolean;
  /** Its protobuf number, after those of the embedded messages that hold it. */
  readonly proto?: readonly number[];
  readonly enum?: readonly string[];
  readonly default?: string | number | boolean;
  readonly listType?: "atomic" | "set" | "map";
  readonly listKeys?: readonly string[];
  readonly mapType?: "atomic" | "granular";
  readonly patchStrategy?: string;
  readonly patchMergeKey?: string;
}

export interface StructSchema {
  /** Its name in OpenAPI. */
  readonly id: string;
  readonly gvk?: { readonly group: string; readonly version: string; readonly kind: string };
  readonly mapType?: "atomic" | "granular";
  /** In the order in which they are written. */
  readonly fields: Readonly<Record<string, FieldSchema>>;
  /** For a custom kind, which has no `fields`. */
  readonly custom?: CustomStructure;
}

/** What a CRD's schema does in place of the table. */
export interface CustomStructure {
  readonly source: JSONSchemaProps;
  readonly shape: ObjectShape;
  normalize(input: Json): Normalized;
}

/** The structure of the built-in kinds, by the names that their types have in @reddwarf/core. */
export const STRUCTS = generated as Readonly<Record<string, StructSchema>>;

export function structNamed(name: string): StructSchema {
  const struct = STRUCTS[name];
  if (!struct) throw new Error(`no type is named ${name}`);
  return struct;
}

const customStructs = new WeakMap<object, StructSchema>();

/** Gives `structOf` its answer for this very value, for as long as that lives. */
export function describeResource(resource: Resource, custom: CustomStructure): void {
  const { group, version, kind } = resource;
  const id = [...group.split(".").reverse(), version, kind].join(".");
  customStructs.set(resource, { id, gvk: { group, kind, version }, fields: {}, custom });
}

export const isCustom = (resource: Resource<unknown>): boolean => customStructs.has(resource);

export function structOf(resource: Pick<Resource, "group" | "version" | "kind">): StructSchema {
  const described = customStructs.get(resource);
  if (described) return described;
  const { group, version, kind } = resource;
  const isIt = ({ gvk }: StructSchema) =>
    gvk?.kind === kind && gvk.group === group && gvk.version === version;
  const usual = STRUCTS[kind];
  const struct = usual && isIt(usual) ? usual : Object.values(STRUCTS).find(isIt);
  if (!struct) throw new Error(`no type describes ${kind} of ${group}/${version}`);
  return struct;
}
