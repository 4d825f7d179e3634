// Which parts of a custom object can be owned apart.
import {
  ATOM,
  type Child,
  type ListShape,
  type ObjectShape,
  type Shape,
  shapeOf,
  stepByKeys,
  stepByValue,
} from "../../managed-fields/shape";
import { structNamed } from "../../schema/table";
import { RESOURCE_FIELDS, type SchemaNode } from "./node";

/** Without a schema, an object is owned by key, and a list as a whole. */
const UNDESCRIBED: ObjectShape = { form: "map", child: (key) => ({ step: `f:${key}`, shape: UNDESCRIBED }) };

export function objectShapeOf({ properties, entry, keepsUnknown, isResource }: SchemaNode): ObjectShape {
  const fields = new Map<string, Child>();
  const declare = (key: string, shape: Shape) => fields.set(key, { step: `f:${key}`, shape });
  for (const [key, child] of properties) declare(key, shapeOfNode(child));
  for (const key of isResource ? RESOURCE_FIELDS : [])
    declare(key, key === "metadata" ? shapeOf(structNamed("ObjectMeta")) : ATOM);
  const others = entry ? shapeOfNode(entry) : keepsUnknown ? UNDESCRIBED : undefined;
  return {
    form: "struct",
    child: (key) => fields.get(key) ?? (others && { step: `f:${key}`, shape: others, isEntry: true }),
  };
}

/** What tells a list's items apart. Undefined for a list that is atomic. */
export function identityOfItems({ schema, item }: SchemaNode): ListShape["stepTo"] | undefined {
  const { "x-kubernetes-list-type": listType, "x-kubernetes-list-map-keys": keys = [] } = schema;
  if (listType !== "map") return listType === "set" ? stepByValue : undefined;
  return stepByKeys(keys, (name) => item?.properties.get(name)?.schema.default);
}

function shapeOfNode(node: SchemaNode): Shape {
  const { type, "x-kubernetes-map-type": mapType } = node.schema;
  if (type === "object") return mapType === "atomic" ? ATOM : objectShapeOf(node);
  if (!type) return UNDESCRIBED;
  const stepTo = identityOfItems(node);
  return stepTo && node.item ? { form: "list", item: shapeOfNode(node.item), stepTo } : ATOM;
}
