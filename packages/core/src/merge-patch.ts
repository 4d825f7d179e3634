import { getOwn, isJsonObject, type Json, type JsonObject, setOwn } from "./json";

/** RFC 7386. */
export function mergePatch(original: Json | undefined, patch: Json): Json {
  if (!isJsonObject(patch)) return patch;
  const merged: JsonObject = isJsonObject(original) ? { ...original } : {};
  for (const key in patch) {
    const change = patch[key] ?? null;
    if (change === null) delete merged[key];
    else setOwn(merged, key, mergePatch(getOwn(merged, key), change));
  }
  return merged;
}
