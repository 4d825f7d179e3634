import { isJsonObject, type Json, type JsonObject, setOwn } from "@reddwarf/core";
import { type Path, printPath } from "./path";
import { type Scalar, SCALARS, TypeMismatch } from "./scalars";
import { type FieldSchema, type ScalarType, SCHEMA_UNIONS, structNamed, type StructSchema } from "./table";

export interface Normalized {
  readonly object: JsonObject;
  /** The paths of the fields that were dropped because the type has none such. */
  readonly unknownFields: readonly string[];
}

export class NormalizeError extends Error {
  constructor(
    readonly field: string,
    readonly problem: string,
  ) {
    super(field ? `${field}: ${problem}` : problem);
  }
}

/**
 * Makes a fresh copy of untrusted JSON as Kubernetes would store it: types checked, fields in order, map keys
 * sorted, quantities and times canonical, empty values left out, and structs that are no pointers filled in.
 * What comes after it can trust the object's TypeScript type, except that a field which Go writes even when
 * unset (`containers`, `lastProbeTime`) may be null.
 */
export function normalize(struct: StructSchema, input: Json): Normalized {
  if (struct.custom) return struct.custom.normalize(input);
  const walk: Walk = { path: [], unknownFields: [] };
  try {
    return { object: structReader(struct)(input, walk) as JsonObject, unknownFields: walk.unknownFields };
  } catch (error) {
    throw error instanceof TypeMismatch ? new NormalizeError(printPath(walk.path), error.message) : error;
  }
}

interface Walk {
  readonly path: Path;
  readonly unknownFields: string[];
}

type Reader = (value: Json, walk: Walk) => Json;

interface FieldReader {
  readonly name: string;
  readonly order: number;
  /** Undefined where the field is to be left out. */
  readonly read: (value: Json, walk: Walk) => Json | undefined;
}

const structReaders = new Map<StructSchema, Reader>();

function structReader(struct: StructSchema): Reader {
  let reader = structReaders.get(struct);
  if (!reader) structReaders.set(struct, (reader = compileStruct(struct)));
  return reader;
}

function compileStruct(struct: StructSchema): Reader {
  const fields = Object.entries(struct.fields).map(([name, schema], order) => ({
    name,
    order,
    read: fieldReader(schema),
  }));
  const byName = new Map<string, FieldReader>(fields.map((field) => [field.name, field]));
  const alwaysWritten = fields.filter(
    ({ read }) => read(null, { path: [], unknownFields: [] }) !== undefined,
  );

  return (value, walk) => {
    if (value !== null && !isJsonObject(value)) throw new TypeMismatch("an object", value);
    const given = value ?? {};
    // Objects set few of their many fields, so this walks the input's keys rather than the type's.
    const present = [...alwaysWritten];
    for (const name in given) {
      const field = byName.get(name);
      if (field) insertInOrder(present, field);
      else walk.unknownFields.push(printPath([...walk.path, name]));
    }
    const object: JsonObject = {};
    for (const { name, read } of present) {
      walk.path.push(name);
      const normal = read(given[name] ?? null, walk);
      walk.path.pop();
      if (normal !== undefined) object[name] = normal;
    }
    return object;
  };
}

/** Does nothing if it is there. Input is mostly in order already, and `sort` is slow to begin. */
function insertInOrder(fields: FieldReader[], field: FieldReader): void {
  if (fields.includes(field)) return;
  let at = fields.length;
  for (let before; at > 0 && (before = fields[at - 1]) && before.order > field.order; at--)
    fields[at] = before;
  fields[at] = field;
}

function fieldReader({ type, shape, pointer, keepsEmpty, omitsZero }: FieldSchema): FieldReader["read"] {
  const scalar = SCALARS[type as ScalarType] as Scalar | undefined;
  const readOne = scalar ? scalarReader(scalar) : (unionReader(type) ?? lazyStructReader(type));
  const unset = keepsEmpty ? null : undefined;
  if (shape) {
    const readAll = shape === "list" ? readList : readMap;
    return (value, walk) => (value === null ? unset : readAll(value, readOne, walk, keepsEmpty));
  }
  if (pointer || omitsZero) return (value, walk) => (value === null ? unset : readOne(value, walk));
  if (!scalar || scalar.isStruct || keepsEmpty) return readOne;
  return (value, walk) => readOne(value, walk) || undefined;
}

function scalarReader({ read, zero }: Scalar): Reader {
  return (value) => (value === null ? zero : read(value));
}

function unionReader(type: string): Reader | undefined {
  const other = SCHEMA_UNIONS[type];
  if (!other) return undefined;
  const [readSchema, readOther] = [lazyStructReader("JSONSchemaProps"), fieldReader(other)];
  return (value, walk) => (isJsonObject(value) ? readSchema : readOther)(value, walk) ?? null;
}

/** Compiles on first use, so that a start pays only for the types that it meets. */
function lazyStructReader(type: string): Reader {
  let reader: Reader | undefined;
  return (value, walk) => (reader ??= structReader(structNamed(type)))(value, walk);
}

function readList(value: Json, readOne: Reader, walk: Walk, keepsEmpty = false): Json | undefined {
  if (!Array.isArray(value)) throw new TypeMismatch("a list", value);
  if (value.length === 0 && !keepsEmpty) return undefined;
  return value.map((item, index) => readAt(index, item, readOne, walk));
}

function readMap(value: Json, readOne: Reader, walk: Walk, keepsEmpty = false): Json | undefined {
  if (!isJsonObject(value)) throw new TypeMismatch("an object", value);
  const keys = Object.keys(value);
  if (keys.length === 0 && !keepsEmpty) return undefined;
  const map: JsonObject = {};
  if (keys.length > 1) keys.sort();
  for (const key of keys) setOwn(map, key, readAt(key, value[key] ?? null, readOne, walk));
  return map;
}

function readAt(step: string | number, value: Json, read: Reader, walk: Walk): Json {
  walk.path.push(step);
  const normal = read(value, walk);
  walk.path.pop();
  return normal;
}
