// Kubernetes' protobuf, read into the JSON of the same object. Zero values are left for `normalize` to drop.
import { type Json, type JsonObject, microTimestamp, setOwn, timestamp } from "@reddwarf/core";
import { type FieldSchema, SCHEMA_UNIONS, STRUCTS, type StructSchema } from "../schema/table";
import { readJson } from "./json";
import { bytesOf, fieldsOf, integerOf, packedIntegers, type WireValue } from "./protobuf-wire";
import { DecodeError, NESTING_MAX, tooDeep } from "./syntax";

const MAGIC = Buffer.from("k8s\0");
const EMPTY = Buffer.alloc(0);
const [YEAR_1_SECONDS, YEAR_10000_SECONDS] = [-62_135_596_800, 253_402_300_800];

export function readProtobuf(bytes: Buffer, struct: StructSchema): JsonObject {
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC))
    throw new DecodeError('it does not begin with "k8s\\0"');
  const envelope = new Map(fieldsOf(bytes.subarray(MAGIC.length)));
  const type = new Map(fieldsOf(envelope.get(1) ?? EMPTY));
  const identity = { apiVersion: textOf(type.get(1)), kind: textOf(type.get(2)) };
  // Another kind's numbers mean other things. Its name is all that the caller needs to refuse it.
  if (struct.gvk && identity.kind && identity.kind !== struct.gvk.kind) return identity;
  return readMessage(envelope.get(2) ?? EMPTY, layoutOf(struct), identity, 0);
}

/** By field number: a field, or an embedded message whose fields JSON puts in the parent. */
type Layout = Map<number, Layout | { readonly name: string; readonly schema: FieldSchema }>;

const layouts = new Map<StructSchema, Layout>();

function layoutOf(struct: StructSchema): Layout {
  let root = layouts.get(struct);
  if (root) return root;
  layouts.set(struct, (root = new Map() as Layout));
  for (const [name, schema] of Object.entries(struct.fields)) {
    let layout = root;
    for (const [index, number] of schema.proto?.entries() ?? []) {
      if (index + 1 === schema.proto?.length) layout.set(number, { name, schema });
      else layout.set(number, (layout = (layout.get(number) ?? new Map()) as Layout));
    }
  }
  return root;
}

function readMessage(message: WireValue, layout: Layout, object: JsonObject, depth: number): JsonObject {
  if (depth > NESTING_MAX / 2) throw tooDeep();
  for (const [number, wire] of fieldsOf(message)) {
    const field = layout.get(number);
    if (field instanceof Map) readMessage(wire, field, object, depth);
    else if (field) readField(wire, field.name, field.schema, object, depth + 1);
  }
  return object;
}

function readField(
  wire: WireValue,
  name: string,
  { type, shape }: FieldSchema,
  object: JsonObject,
  depth: number,
): void {
  if (shape === "list") {
    const list = (object[name] ??= []) as Json[];
    for (const item of type.startsWith("int") ? packedIntegers(wire) : [wire])
      list.push(readValue(item, type, depth));
  } else if (shape === "map") {
    const entry = new Map(fieldsOf(wire));
    setOwn(
      (object[name] ??= {}) as JsonObject,
      textOf(entry.get(1)),
      readValue(entry.get(2) ?? EMPTY, type, depth),
    );
  } else {
    object[name] = readValue(wire, type, depth);
  }
}

function readValue(wire: WireValue, type: string, depth: number): Json {
  const struct = STRUCTS[type];
  if (struct) return readMessage(wire, layoutOf(struct), {}, depth);
  switch (type) {
    case "string":
      return textOf(wire);
    case "bytes":
      return bytesOf(wire).toString("base64");
    case "boolean":
      return integerOf(wire) !== 0;
    case "int32":
    case "int64":
    case "double":
      return integerOf(wire);
    case "JSONSchemaPropsOrArray":
    case "JSONSchemaPropsOrBool":
    case "JSONSchemaPropsOrStringArray":
      return readSchemaUnion(fieldsOf(wire), type, depth);
    case "ExtraValue":
      return fieldsOf(wire).map(([, item]) => textOf(item));
    default:
      return readWrapper(new Map(fieldsOf(wire)), type);
  }
}

function readSchemaUnion(fields: [number, WireValue][], type: string, depth: number): Json {
  const [schemaAt, otherAt] = type === "JSONSchemaPropsOrBool" ? [2, 1] : [1, 2];
  const schema = fields.find(([number]) => number === schemaAt);
  if (schema) return readValue(schema[1], "JSONSchemaProps", depth);
  const { type: otherType = "", shape } = SCHEMA_UNIONS[type] ?? {};
  const others = fields
    .filter(([number]) => number === otherAt)
    .map(([, wire]) => readValue(wire, otherType, depth));
  return shape ? others : (others[0] ?? false);
}

/** The messages that are one value in JSON. */
function readWrapper(fields: Map<number, WireValue>, type: string): Json {
  const first = fields.get(1);
  if (type === "IntOrString") return first ? textOf(fields.get(3)) : integerOf(fields.get(2) ?? 0);
  if (type === "Quantity") return textOf(first) || "0";
  if (first === undefined) return null;
  if (type === "Time" || type === "MicroTime")
    return readTime(integerOf(first), integerOf(fields.get(2) ?? 0), type);
  return bytesOf(first).length > 0 ? readJson(bytesOf(first), false).value : null;
}

function readTime(seconds: number, nanos: number, type: "Time" | "MicroTime"): string {
  if (seconds < YEAR_1_SECONDS || seconds >= YEAR_10000_SECONDS || nanos < 0 || nanos >= 1e9)
    throw new DecodeError("a time is out of range");
  if (type === "Time") return timestamp(seconds * 1000);
  return `${microTimestamp(seconds * 1000).slice(0, -7)}${String(Math.floor(nanos / 1000)).padStart(6, "0")}Z`;
}

const textOf = (wire: WireValue = EMPTY) => bytesOf(wire).toString();
