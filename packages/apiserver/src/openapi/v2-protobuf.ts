// Go clients read OpenAPI v2 only as the protobuf messages of gnostic's `openapi.v2`. These are the parts that we use.
import type { Json, JsonObject } from "@reddwarf/core";
import protobuf from "protobufjs/minimal.js";

/** Writes a JSON value as fields of the message that is open. */
type Write = (writer: protobuf.Writer, value: Json) => void;

const VARINT = 0;
const LENGTH_DELIMITED = 2;

function text(number: number): Write {
  return (writer, value) => writer.uint32((number << 3) | LENGTH_DELIMITED).string(value as string);
}

function flag(number: number): Write {
  return (writer, value) => writer.uint32((number << 3) | VARINT).bool(value as boolean);
}

function nested(number: number, write: Write): Write {
  return (writer, value) => {
    write(writer.uint32((number << 3) | LENGTH_DELIMITED).fork(), value);
    writer.ldelim();
  };
}

function each(write: Write): Write {
  return (writer, values) => (values as Json[]).forEach((value) => write(writer, value));
}

/** A map is a list of name and value. */
function named(number: number, write: Write): Write {
  const entry = nested(number, properties({ name: text(1), value: nested(2, write) }));
  return (writer, map) => {
    for (const [name, value] of Object.entries(map as JsonObject)) entry(writer, { name, value });
  };
}

function properties(known: Record<string, Write>, extensions?: Write): Write {
  return (writer, object) => {
    for (const [key, value] of Object.entries(object as JsonObject)) {
      if (value === undefined) continue;
      if (key.startsWith("x-")) extensions?.(writer, { [key]: value });
      else known[key]?.(writer, value);
    }
  };
}

/** A value of any type travels as YAML, which JSON is. */
const anyValue: Write = (writer, value) => text(2)(writer, JSON.stringify(value));

const innerSchema: Write = (writer, value) => schema(writer, value);

const schema = properties(
  {
    $ref: text(1),
    format: text(2),
    description: text(4),
    required: each(text(19)),
    enum: each(nested(20, anyValue)),
    additionalProperties: nested(21, (writer, value) =>
      (typeof value === "boolean" ? flag(2) : nested(1, innerSchema))(writer, value),
    ),
    type: nested(22, text(1)),
    items: nested(23, nested(1, innerSchema)),
    properties: nested(25, named(1, innerSchema)),
  },
  named(31, anyValue),
);

const PARAMETERS: Record<string, Write> = {
  body: nested(1, properties({ name: text(2), in: text(3), schema: nested(5, schema) })),
  query: nested(2, nested(3, properties({ in: text(2), name: text(4), type: text(6) }))),
  path: nested(2, nested(4, properties({ required: flag(1), in: text(2), name: text(4), type: text(5) }))),
};

const parameter = nested(1, (writer, value) => PARAMETERS[(value as { in: string }).in]?.(writer, value));

const response = nested(1, properties({ description: text(1), schema: nested(2, nested(1, schema)) }));

const operation = properties(
  {
    produces: each(text(6)),
    consumes: each(text(7)),
    parameters: each(nested(8, parameter)),
    responses: nested(9, named(1, response)),
  },
  named(13, anyValue),
);

const pathItem = properties({
  get: nested(2, operation),
  put: nested(3, operation),
  post: nested(4, operation),
  delete: nested(5, operation),
  patch: nested(8, operation),
  parameters: each(nested(9, parameter)),
});

const document = properties({
  swagger: text(1),
  info: nested(2, properties({ title: text(1), version: text(2) })),
  paths: nested(8, named(2, pathItem)),
  definitions: nested(9, named(1, schema)),
});

export function encodeV2(value: JsonObject): Buffer {
  const writer = protobuf.Writer.create();
  document(writer, value);
  return writer.finish() as Buffer;
}
