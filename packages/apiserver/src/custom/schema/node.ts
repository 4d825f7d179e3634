import type { JSONSchemaProps } from "@reddwarf/core";

/** A place in a CRD's schema, in the form that is quick to walk beside an object. */
export interface SchemaNode {
  readonly schema: JSONSchemaProps;
  readonly properties: ReadonlyMap<string, SchemaNode>;
  /** Of the values under keys that `properties` doesn't name. */
  readonly entry: SchemaNode | undefined;
  /** The properties that have a default of their own. */
  readonly defaulted: readonly string[];
  readonly item: SchemaNode | undefined;
  readonly keepsUnknown: boolean;
  /** Whether it is a whole object, which has `apiVersion`, `kind` and `metadata` without saying so. */
  readonly isResource: boolean;
  /** These two count the node itself and all below it, so that a walk can skip what has none. */
  readonly hasDefaults: boolean;
  readonly hasRules: boolean;
}

export const RESOURCE_FIELDS: readonly string[] = ["apiVersion", "kind", "metadata"];

export function rootNode(schema: JSONSchemaProps): SchemaNode {
  return { ...nodeOf(schema), isResource: true };
}

export function nodeOf(schema: JSONSchemaProps): SchemaNode {
  const { additionalProperties: others, items } = schema;
  const properties = new Map(
    Object.entries(schema.properties ?? {}).map(([key, child]) => [key, nodeOf(child)]),
  );
  const entry =
    others === undefined ? undefined : nodeOf(typeof others === "boolean" ? { nullable: true } : others);
  const item = items && nodeOf(items);
  const children = [...properties.values(), entry, item];
  return {
    schema,
    properties,
    entry,
    defaulted: [...properties].filter(([, child]) => child.schema.default !== undefined).map(([key]) => key),
    item,
    keepsUnknown: schema["x-kubernetes-preserve-unknown-fields"] ?? false,
    isResource: schema["x-kubernetes-embedded-resource"] ?? false,
    hasDefaults: schema.default !== undefined || children.some((child) => child?.hasDefaults),
    hasRules: "x-kubernetes-validations" in schema || children.some((child) => child?.hasRules),
  };
}

export function childOf(node: SchemaNode, key: string): SchemaNode | undefined {
  return node.properties.get(key) ?? node.entry;
}
