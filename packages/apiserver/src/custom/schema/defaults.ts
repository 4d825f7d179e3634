import { cloneJson, getOwn, isJsonObject, type Json, setOwn, StatusError } from "@reddwarf/core";
import { OBJECT_BYTES_MAX } from "../../store/store";
import { childOf, type SchemaNode } from "./node";

const defaultBytes = new WeakMap<SchemaNode, number>();

/** Fills in, in place, each field that is absent, or null where null is not allowed. */
export function applyDefaults(root: SchemaNode, object: unknown): void {
  let bytesLeft = OBJECT_BYTES_MAX;

  function filled(node: SchemaNode, value: Json | undefined, key = ""): Json | undefined {
    if (!node.hasDefaults) return value;
    const { default: fallback, nullable } = node.schema;
    if (fallback !== undefined && (value === undefined || (value === null && !nullable))) {
      // A large default for each of many items would fill the memory before the store could refuse the object.
      if ((bytesLeft -= sizeOfDefault(node) + (key && `"${key}":,`).length) < 0)
        throw new StatusError(
          413,
          "RequestEntityTooLarge",
          `with its defaults the object has more than ${OBJECT_BYTES_MAX} bytes`,
        );
      value = cloneJson(fallback);
    }
    fillBelow(node, value);
    return value;
  }

  function fillBelow(node: SchemaNode, value: unknown): void {
    const { item } = node;
    if (Array.isArray(value) && item) {
      value.forEach((each: Json, index) => (value[index] = filled(item, each)));
    } else if (isJsonObject(value)) {
      const absent = node.defaulted.filter((key) => !Object.hasOwn(value, key));
      for (const key of [...Object.keys(value), ...absent]) {
        const child = childOf(node, key);
        if (child?.hasDefaults) setOwn(value, key, filled(child, getOwn(value, key), key));
      }
    }
  }

  if (root.hasDefaults) fillBelow(root, object);
}

function sizeOfDefault(node: SchemaNode): number {
  let bytes = defaultBytes.get(node);
  if (!bytes) defaultBytes.set(node, (bytes = JSON.stringify(node.schema.default).length));
  return bytes;
}
