// The schema, cut down to what ownership needs: which values have parts that can be owned apart.
import { isJsonObject, type Json } from "@reddwarf/core";
import { SCALARS } from "../schema/scalars";
import { type FieldSchema, type ScalarType, STRUCTS, type StructSchema } from "../schema/table";

export type Shape = { readonly form: "atom" } | ObjectShape | ListShape;

export interface ObjectShape {
  readonly form: "struct" | "map";
  /** Undefined for a field that nobody can own. */
  child(key: string): Child | undefined;
}

export interface Child {
  readonly step: string;
  readonly shape: Shape;
  /** A key that the schema doesn't name, in a struct that takes such keys as a map does. */
  readonly isEntry?: boolean;
}

export interface ListShape {
  readonly form: "list";
  readonly item: Shape;
  readonly stepTo: (item: Json) => string;
}

export const ATOM: Shape = { form: "atom" };

const shapes = new Map<StructSchema, ObjectShape>();

export function shapeOf(struct: StructSchema): ObjectShape {
  if (struct.custom) return struct.custom.shape;
  let shape = shapes.get(struct);
  if (!shape) shapes.set(struct, (shape = structShape((key) => fieldOf(struct, key))));
  return shape;
}

/** The same shape, blind to some fields: `status`, `metadata.uid`. */
export function without(shape: ObjectShape, paths: readonly string[]): ObjectShape {
  return structShape((key) => {
    const child = paths.includes(key) ? undefined : shape.child(key);
    const below = paths
      .filter((path) => path.startsWith(`${key}.`))
      .map((path) => path.slice(key.length + 1));
    if (child?.shape.form !== "struct" || below.length === 0) return child;
    return { step: child.step, shape: without(child.shape, below) };
  });
}

/** Works each field out on first use, and keeps it. */
function structShape(find: (key: string) => Child | undefined): ObjectShape {
  const children = new Map<string, Child | undefined>();
  return {
    form: "struct",
    child(key) {
      const known = children.get(key);
      if (known || children.has(key)) return known;
      const child = find(key);
      // Only normalized objects come here, so the other keys are few.
      if (!child?.isEntry) children.set(key, child);
      return child;
    },
  };
}

function fieldOf({ fields }: StructSchema, key: string): Child | undefined {
  const field = fields[key];
  return field && { step: `f:${key}`, shape: shapeOfField(field) };
}

function shapeOfField(field: FieldSchema): Shape {
  const struct = STRUCTS[field.type];
  if (!field.shape) return struct && (field.mapType ?? struct.mapType) !== "atomic" ? shapeOf(struct) : ATOM;
  const item = struct && struct.mapType !== "atomic" ? shapeOf(struct) : ATOM;
  if (field.shape === "map") {
    return field.mapType === "atomic"
      ? ATOM
      : { form: "map", child: (key) => ({ step: `f:${key}`, shape: item }) };
  }
  const isMerged = field.listType ? field.listType !== "atomic" : field.patchStrategy?.includes("merge");
  if (!isMerged) return ATOM;
  const keys = field.listKeys ?? (field.patchMergeKey && [field.patchMergeKey]);
  return {
    form: "list",
    item,
    stepTo: keys && struct ? stepByKeys(keys, (name) => defaultOf(struct.fields[name])) : stepByValue,
  };
}

export const stepByValue = (item: Json): string => `v:${JSON.stringify(item)}`;

export function stepByKeys(
  names: readonly string[],
  defaultFor: (name: string) => Json | undefined,
): ListShape["stepTo"] {
  const keys = names.toSorted().map((name) => ({ name, fallback: defaultFor(name) }));
  return (item) => {
    let pairs = "";
    for (const { name, fallback } of keys) {
      const value = (isJsonObject(item) ? item[name] : undefined) ?? fallback;
      if (value !== undefined) pairs += `${pairs && ","}"${name}":${JSON.stringify(value)}`;
    }
    return `k:{${pairs}}`;
  };
}

function defaultOf(field: FieldSchema | undefined): Json | undefined {
  return field?.default ?? (field && !field.pointer ? SCALARS[field.type as ScalarType].zero : undefined);
}

/** A list's items by the step that leads to them. Kubernetes lets an update store several with the same keys. */
export function itemsByStep(shape: ListShape, list: Json | undefined): Map<string, Json[]> {
  const items = new Map<string, Json[]>();
  for (const item of Array.isArray(list) ? list : []) {
    const step = shape.stepTo(item);
    const same = items.get(step);
    if (same) same.push(item);
    else items.set(step, [item]);
  }
  return items;
}

/** Whether a value has no parts that the shape could tell apart, as where a schema takes any type. */
export function isForeignTo({ form }: Shape, value: Json | undefined): boolean {
  return (
    value !== undefined && value !== null && !(form === "list" ? Array.isArray(value) : isJsonObject(value))
  );
}

/** Whether a value is absent, null, `{}` or `[]`. */
export function isHollow(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (isJsonObject(value)) for (const key in value) if (value[key] !== undefined) return false;
  return true;
}
