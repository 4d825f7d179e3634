import { BOOL, DYN, INT, listOf, mapOf, type ObjectField, STRING, type Type } from "./types";

/** What types are made from, of a structural schema. */
export interface CelSchema {
  readonly type?: string;
  readonly format?: string;
  readonly properties?: Readonly<Record<string, CelSchema>>;
  readonly additionalProperties?: unknown;
  readonly items?: unknown;
  readonly required?: readonly string[] | null;
  readonly default?: unknown;
  readonly enum?: readonly unknown[] | null;
  readonly maxLength?: number;
  readonly maxItems?: number;
  readonly maxProperties?: number;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-embedded-resource"?: boolean;
  readonly "x-kubernetes-list-type"?: string;
  readonly "x-kubernetes-list-map-keys"?: readonly string[] | null;
}

/** What has no bound of its own is bounded by the size of a request, less its quotes or brackets. */
const CONTENT_BYTES_MAX = 3 * 1024 * 1024 - 2;

const TEXT: CelSchema = { type: "string" };
const RESOURCE_FIELDS = { apiVersion: TEXT, kind: TEXT };

/** Each with the length of its shortest JSON. */
const FORMATS = new Map<string | undefined, readonly [Type, number]>([
  ["duration", [{ name: "duration", size: 32 }, 3]],
  ["date", [{ name: "timestamp", size: 12 }, 12]],
  ["date-time", [{ name: "timestamp", size: 32 }, 21]],
]);

const known = new WeakMap<CelSchema, Type | undefined>();

/**
 * Undefined where the schema states no type, since rules can't see such values.
 * A resource has `apiVersion`, `kind` and a name, whether its schema lists them or not.
 */
export function typeOfSchema(schema: CelSchema, isResource = false): Type | undefined {
  if (isResource) return resourceType(schema);
  if (!known.has(schema)) known.set(schema, deriveType(schema));
  return known.get(schema);
}

/** How often a value of this schema fits into one request. */
export function occurrencesMax(schema: CelSchema): number {
  return Math.floor((CONTENT_BYTES_MAX + 2) / (bytesMin(schema) + 1));
}

function deriveType(schema: CelSchema): Type | undefined {
  if (schema["x-kubernetes-int-or-string"]) return { ...DYN, size: stringType(schema).size };
  if (schema["x-kubernetes-embedded-resource"]) return resourceType(schema);
  switch (schema.type) {
    case "boolean":
      return BOOL;
    case "integer":
      return INT;
    case "number":
      return { name: "double" };
    case "string":
      return stringType(schema);
    case "array":
      return listType(schema);
    case "object":
      return isSchema(schema.additionalProperties)
        ? mapType(schema, schema.additionalProperties)
        : objectType(schema.properties ?? {});
    default:
      return undefined;
  }
}

const isSchema = (value: unknown): value is CelSchema => typeof value === "object" && value !== null;

function stringType({ format, maxLength, enum: choices }: CelSchema): Type {
  if (format === "byte") return { name: "bytes", size: maxLength ?? CONTENT_BYTES_MAX };
  const longest = choices?.reduce<number>((most, choice) => Math.max(most, String(choice).length), 0);
  // A character takes up to four bytes.
  const size = maxLength === undefined ? longest || CONTENT_BYTES_MAX : maxLength * 4;
  return FORMATS.get(format)?.[0] ?? { ...STRING, size };
}

function listType(schema: CelSchema): Type | undefined {
  const { items, maxItems, "x-kubernetes-list-type": listType } = schema;
  const item = isSchema(items) && typeOfSchema(items);
  if (!item) return undefined;
  const keys = (schema["x-kubernetes-list-map-keys"] ?? []).map(escape);
  return {
    ...listOf(item, maxItems ?? Math.floor(CONTENT_BYTES_MAX / (bytesMin(items) + 1))),
    listKeys: listType === "set" || listType === "map" ? keys : undefined,
  };
}

function mapType({ maxProperties }: CelSchema, values: CelSchema): Type | undefined {
  const value = typeOfSchema(values);
  return (
    value && mapOf(STRING, value, maxProperties ?? Math.floor(CONTENT_BYTES_MAX / (bytesMin(values) + 6)))
  );
}

function resourceType({ properties = {} }: CelSchema): Type {
  const { name = TEXT, generateName = TEXT } = properties.metadata?.properties ?? {};
  const metadata = { type: "object", properties: { ...properties.metadata?.properties, name, generateName } };
  return objectType({ ...RESOURCE_FIELDS, ...properties, metadata });
}

function objectType(properties: Readonly<Record<string, CelSchema>>): Type {
  const fields = new Map<string, ObjectField>();
  for (const [key, schema] of Object.entries(properties)) {
    const type = typeOfSchema(schema);
    if (!type) continue;
    const field = { key, type };
    fields.set(escape(key), field);
    if (RESERVED.has(key)) fields.set(key, field);
  }
  return { name: "object", fields };
}

const RESERVED = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
);
const ESCAPES: Record<string, string> = { __: "underscores", ".": "dot", "-": "dash", "/": "slash" };

export function escape(key: string): string {
  return RESERVED.has(key)
    ? `__${key}__`
    : key.replace(/__|[-./]/g, (found) => `__${ESCAPES[found] ?? ""}__`);
}

/** The length of the shortest JSON that the schema allows. */
function bytesMin(schema: CelSchema): number {
  if (schema.type === "boolean") return 4;
  if (schema.type === "string") return FORMATS.get(schema.format)?.[1] ?? 2;
  if (schema.type !== "object") return schema.type === "array" ? 2 : 1;
  const required = new Set(schema.required);
  return Object.entries(schema.properties ?? {})
    .filter(([key, field]) => required.has(key) && field.default === undefined && typeOfSchema(field))
    .reduce((bytes, [key, field]) => bytes + key.length + bytesMin(field) + 4, 2);
}
