import { getOwn, isJsonObject, type Json, type JsonObject, Quantity, setOwn } from "@reddwarf/core";
import { STRUCTS, type StructSchema } from "./table";

/**
 * `object`, with each quantity written as in `model` where the two are the same amount, as 1Gi and 1073741824 are.
 * Comparing the result with `model` then finds real changes alone. Copies only what it changes.
 */
export function respelled<T>(struct: StructSchema, object: T, model: T): T {
  if (struct.custom) return object;
  return inChildren(object as Json, model as Json, (key, value, other) => {
    const field = struct.fields[key];
    if (!field || (field.type !== "Quantity" && !STRUCTS[field.type])) return value;
    if (!field.shape) return inValue(field.type, value, other);
    return inChildren(value, other, (_key, item, otherItem) => inValue(field.type, item, otherItem));
  }) as T;
}

function inValue(type: string, value: Json, model: Json): Json {
  const struct = STRUCTS[type];
  if (struct) return respelled(struct, value, model);
  return Quantity.parse(value as string).nanos === Quantity.parse(model as string).nanos ? model : value;
}

/** Visits what differs between two lists or two objects. */
function inChildren(value: Json, model: Json, visit: (key: string, value: Json, other: Json) => Json): Json {
  if (!isJsonObject(value) && !Array.isArray(value)) return value;
  let copy: JsonObject | undefined;
  for (const [key, child] of Object.entries(value)) {
    const other = model && getOwn(model as JsonObject, key);
    const result = child && other && child !== other ? visit(key, child, other) : child;
    if (result !== child)
      setOwn((copy ??= (Array.isArray(value) ? [...value] : { ...value }) as JsonObject), key, result);
  }
  return copy ?? value;
}
