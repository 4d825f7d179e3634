import { type Json, type JsonObject, setOwn } from "@reddwarf/core";
import { normalize, type Normalized, NormalizeError } from "../../schema/normalize";
import { type Path, printPath } from "../../schema/path";
import { structNamed } from "../../schema/table";
import { childOf, nodeOf, RESOURCE_FIELDS, type SchemaNode } from "./node";

interface Walk {
  readonly path: Path;
  readonly unknownFields: string[];
}

const UNDESCRIBED = nodeOf({});

/**
 * Makes a fresh copy with sorted keys, and without the fields that the schema doesn't know or the nulls that it
 * doesn't allow. A value of the wrong type stays for validation to report, except in metadata, where it throws.
 */
export function prune(node: SchemaNode, value: Json): Normalized {
  const walk: Walk = { path: [], unknownFields: [] };
  return { object: inValue(node, value, walk, false) as JsonObject, unknownFields: walk.unknownFields };
}

function inValue(node: SchemaNode, value: Json, walk: Walk, isInOpenValue: boolean): Json {
  if (typeof value !== "object" || value === null) return value;
  const keepsUnknown = node.keepsUnknown || isInOpenValue;
  if (!Array.isArray(value)) return inObject(node, value, walk, keepsUnknown);
  return value.map((item, index) => {
    walk.path.push(index);
    const pruned = inValue(node.item ?? UNDESCRIBED, item, walk, keepsUnknown);
    walk.path.pop();
    return pruned;
  });
}

function inObject(node: SchemaNode, given: JsonObject, walk: Walk, keepsUnknown: boolean): JsonObject {
  const object: JsonObject = {};
  for (const key of Object.keys(given).sort()) {
    const value = given[key];
    if (value === undefined) continue;
    const child = childOf(node, key);
    walk.path.push(key);
    if (node.isResource && RESOURCE_FIELDS.includes(key)) object[key] = resourceField(key, value, walk);
    else if (child) {
      if (value !== null || takesNull(child)) setOwn(object, key, inValue(child, value, walk, false));
    } else if (keepsUnknown) setOwn(object, key, inValue(UNDESCRIBED, value, walk, true));
    else walk.unknownFields.push(printPath(walk.path));
    walk.path.pop();
  }
  return object;
}

/** A default takes the place of a null later. */
const takesNull = ({ schema }: SchemaNode) => schema.nullable === true || schema.default !== undefined;

function resourceField(key: string, value: Json, walk: Walk): Json {
  if (key !== "metadata") {
    if (typeof value === "string") return value;
    throw new NormalizeError(printPath(walk.path), "must be a string");
  }
  const within = (path: string) => printPath(path ? [...walk.path, path] : walk.path);
  try {
    const { object, unknownFields } = normalize(structNamed("ObjectMeta"), value);
    for (const path of unknownFields) walk.unknownFields.push(within(path));
    return object;
  } catch (error) {
    throw error instanceof NormalizeError ? new NormalizeError(within(error.field), error.problem) : error;
  }
}
