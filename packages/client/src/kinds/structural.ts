// From a zod schema to the structural kind of JSON Schema that a CRD takes.
import type { JSONSchemaProps } from "@reddwarf/core";
import { z } from "zod";

const PRESERVE = "x-kubernetes-preserve-unknown-fields";
const INT32 = { minimum: -(2 ** 31), maximum: 2 ** 31 - 1 };
const INT64 = { minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER };
/** zod spells these out as patterns too. Its other formats mean nothing to a server, so their patterns stay. */
const SERVER_FORMATS = ["byte", "date", "date-time", "ipv4", "ipv6", "uri", "uuid", "email"];
/** What a server can't do, and would silently leave undone. */
const CODE_CHECKS = ["custom", "overwrite"];
const CODE_TYPES = ["pipe", "transform", "catch"];

/** Throws a TypeError, with the path, at what a CRD can't say. */
export function structuralSchema(schema: z.ZodType): JSONSchemaProps {
  const json = z.toJSONSchema(schema, {
    target: "openapi-3.0",
    io: "input",
    cycles: "throw",
    override({ zodSchema, jsonSchema }) {
      const { type, checks = [] } = zodSchema._zod.def;
      const isCode =
        CODE_TYPES.includes(type) || checks.some(({ _zod }) => CODE_CHECKS.includes(_zod.def.check));
      // Only `convert` knows the path that the user wrote.
      if (isCode) jsonSchema.$comment = "runs code, as a refinement or a transform does: use rule()";
      if (type === "tuple") jsonSchema.$comment = "is a tuple, which a CRD can't hold";
    },
  });
  return convert(json as JSONSchemaProps, "");
}

function convert(source: JSONSchemaProps, path: string): JSONSchemaProps {
  const refuse = (problem: string) => new TypeError(`${path.slice(1)} ${problem}`);
  if ("$comment" in source) throw refuse(String(source.$comment));
  if (source.anyOf ?? source.oneOf) {
    const either = intOrString(source);
    if (either) return either;
    throw refuse("is a union, which a CRD can't hold: use z.enum(), intOrString() or optional fields");
  }
  if (source.$ref ?? (!source.type && source.allOf))
    throw refuse("has an id or is an intersection: use .extend()");
  switch (source.type) {
    case undefined:
      return { ...source, [PRESERVE]: true };
    case "object":
      return convertObject(source, path);
    case "array":
      return { ...source, items: convert(source.items ?? {}, `${path}[]`) };
    case "integer":
      return convertInteger(source);
    default:
      return convertScalar(source);
  }
}

function intOrString({ anyOf = [], ...rest }: JSONSchemaProps): JSONSchemaProps | undefined {
  const [integer, text] = ["integer", "string"].map((type) => anyOf.find((option) => option.type === type));
  if (anyOf.length !== 2 || !integer || !text) return undefined;
  const { type: _integer, format: _format, ...bounds } = convertInteger(integer);
  const { type: _string, ...spelling } = convertScalar(text);
  const either = { anyOf: [{ type: "integer" }, { type: "string" }], "x-kubernetes-int-or-string": true };
  return { ...rest, ...bounds, ...spelling, ...either };
}

function convertObject(source: JSONSchemaProps, path: string): JSONSchemaProps {
  const { properties = {}, additionalProperties: others, ...rest } = source;
  const fields = Object.entries(properties).map(
    ([name, field]) => [name, convert(field, `${path}.${name}`)] as const,
  );
  const named = fields.length > 0 ? { ...rest, properties: Object.fromEntries(fields) } : rest;
  if (!others) return named;
  if (others === true || Object.keys(others).length === 0) return { ...named, [PRESERVE]: true };
  if (fields.length > 0)
    throw new TypeError(`${path.slice(1)} has both fields and a catchall, which a CRD can't hold`);
  return { ...rest, additionalProperties: convert(others, `${path}.*`) };
}

/** The bounds that zod adds to every integer become a format. */
function convertInteger({ minimum, maximum, ...rest }: JSONSchemaProps): JSONSchemaProps {
  const isSmall = (minimum ?? -Infinity) >= INT32.minimum && (maximum ?? Infinity) <= INT32.maximum;
  const implied = isSmall ? INT32 : INT64;
  return {
    ...rest,
    format: isSmall ? "int32" : "int64",
    ...(minimum !== implied.minimum && { minimum }),
    ...(maximum !== implied.maximum && { maximum }),
  };
}

function convertScalar({ format, pattern, allOf, ...rest }: JSONSchemaProps): JSONSchemaProps {
  if (format && SERVER_FORMATS.includes(format)) return { ...rest, format };
  return { ...rest, pattern, allOf: allOf?.map((each) => ({ pattern: each.pattern })) };
}
