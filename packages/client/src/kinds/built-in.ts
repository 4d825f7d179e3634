import { getOwn } from "@reddwarf/core";
import structure from "@reddwarf/core/structure.json";
import { z } from "zod";
import { intOrString, quantity } from "./fields";

interface Field {
  readonly type: string;
  readonly shape?: string;
  readonly required?: boolean;
  readonly enum?: readonly string[];
}

const STRUCTS: Readonly<Record<string, { readonly fields: Readonly<Record<string, Field>> }>> = structure;

const strings = () => z.record(z.string(), z.string()).optional();

const LEAVES: Readonly<Record<string, () => z.ZodType>> = {
  string: () => z.string(),
  bytes: () => z.string().meta({ format: "byte" }),
  boolean: () => z.boolean(),
  int32: () => z.int32(),
  int64: () => z.int(),
  double: () => z.number(),
  Quantity: quantity,
  IntOrString: intOrString,
  Time: () => z.iso.datetime({ offset: true }),
  MicroTime: () => z.iso.datetime({ offset: true }),
  RawExtension: () => z.looseObject({}),
  // What a template may set of it.
  ObjectMeta: () => z.object({ name: z.string().optional(), labels: strings(), annotations: strings() }),
};

/**
 * The structure of one of Kubernetes' own types, to embed in a kind: `builtIn<Toleration>("Toleration")`. With
 * `changes`, fields of it are replaced, or left out where they are null.
 */
export function builtIn<T>(name: string, changes: Record<string, z.ZodType | null> = {}): z.ZodType<T, T> {
  const struct = getOwn(STRUCTS, name);
  if (!struct) throw new TypeError(`Kubernetes has no type named ${JSON.stringify(name)}`);
  const shape = Object.entries(struct.fields).flatMap(([key, field]): [string, z.ZodType][] => {
    const schema = Object.hasOwn(changes, key) ? changes[key] : schemaOf(field);
    return schema ? [[key, schema]] : [];
  });
  return z.object(Object.fromEntries(shape)) as unknown as z.ZodType<T, T>;
}

function schemaOf({ type, shape, required, enum: values }: Field): z.ZodType {
  let schema = values ? z.enum(values) : (getOwn(LEAVES, type)?.() ?? builtIn(type));
  if (shape) schema = shape === "list" ? z.array(schema) : z.record(z.string(), schema);
  return required ? schema : schema.optional();
}
