import { getOwn, isJsonObject, type Json, type JsonObject, setOwn } from "@reddwarf/core";

/** What lies at the end of a row of keys, if anything. */
export function valueAt(root: unknown, keys: readonly string[]): Json | undefined {
  return keys.reduce(
    (value, key) => (isJsonObject(value) ? getOwn(value, key) : undefined),
    root as Json | undefined,
  );
}

/** Makes the objects on the way that are missing. */
export function setValueAt(root: object, [key = "", ...rest]: readonly string[], value: Json): void {
  const parent = root as JsonObject;
  if (rest.length === 0) setOwn(parent, key, value);
  else {
    const found = getOwn(parent, key);
    const child = isJsonObject(found) ? found : {};
    setOwn(parent, key, child);
    setValueAt(child, rest, value);
  }
}
