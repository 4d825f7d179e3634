// A CRD's schema, as the OpenAPI documents publish it.
import { getOwn, type JsonObject, type JSONSchemaProps } from "@reddwarf/core";
import type { StructSchema } from "../schema/table";
import { FIELDS_OF_ANY_KIND } from "./field-descriptions";
import type { Schemas } from "./schemas";

const NOT_IN_V2 = {
  allOf: undefined,
  anyOf: undefined,
  oneOf: undefined,
  not: undefined,
  nullable: undefined,
  default: undefined,
};

export function typeFields(): JsonObject {
  const text = (key: string) => ({ description: getOwn(FIELDS_OF_ANY_KIND, key), type: "string" });
  return { apiVersion: text("apiVersion"), kind: text("kind") };
}

export function describeCustom({ gvk }: StructSchema, source: JSONSchemaProps, schemas: Schemas): JsonObject {
  const isV2 = schemas.dialect === "v2";

  function publish(
    schema: JSONSchemaProps,
    isResource = schema["x-kubernetes-embedded-resource"],
  ): JsonObject {
    const { properties, additionalProperties: others, items, nullable } = schema;
    // Clients of v2 refuse the nulls and unknown fields that it can't describe, so it says less there.
    if (isV2 && (nullable || schema["x-kubernetes-preserve-unknown-fields"])) {
      const unsaid = {
        type: undefined,
        properties: undefined,
        additionalProperties: undefined,
        items: undefined,
        required: undefined,
      };
      return {
        ...(schema as JsonObject),
        ...NOT_IN_V2,
        ...unsaid,
        ...(schema === source && { type: "object" }),
      };
    }
    const fields = Object.entries(properties ?? {}).map(([key, child]) => [key, publish(child)] as const);
    const required = schema.required?.filter((key) => !isV2 || !getOwn(properties, key)?.nullable);
    const element = items && publish(items);
    return {
      ...(schema as JsonObject),
      ...(isV2 ? NOT_IN_V2 : unfolded(schema)),
      required: required?.length ? required : undefined,
      properties:
        properties || isResource
          ? { ...Object.fromEntries(fields), ...(isResource && resourceFields()) }
          : undefined,
      additionalProperties: typeof others === "object" ? publish(others) : others,
      items: element,
    };
  }

  const resourceFields = () => ({
    ...typeFields(),
    metadata: schemas.ofField({ type: "ObjectMeta" }, getOwn(FIELDS_OF_ANY_KIND, "metadata")),
  });
  return { ...publish(source, true), "x-kubernetes-group-version-kind": gvk && [gvk] };
}

/** Says in plain OpenAPI what the extension means. */
function unfolded(schema: JSONSchemaProps): JsonObject | undefined {
  const isBare = schema["x-kubernetes-int-or-string"] && !schema.anyOf && !schema.allOf;
  return isBare ? { anyOf: [{ type: "integer" }, { type: "string" }] } : undefined;
}
