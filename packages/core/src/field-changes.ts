import { getOwn, isJsonObject, type Json, jsonEqual } from "./json";

export interface FieldChange {
  /** Such as `spec.containers[web].image`. */
  readonly path: string;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
}

/** Fields by which the items of a list are told apart, where each has its own. */
const ITEM_KEYS = ["name", "type"];

/** The smallest parts in which two values differ. */
export function fieldChanges(before: Json | undefined, after: Json | undefined, path = ""): FieldChange[] {
  if (jsonEqual(before, after)) return [];
  const [was, is] = [
    before ?? (isJsonObject(after) ? {} : before),
    after ?? (isJsonObject(before) ? {} : after),
  ];
  let parts: FieldChange[] = [];
  if (isJsonObject(was) && isJsonObject(is)) {
    const inside = (name: string) =>
      fieldChanges(getOwn(was, name), getOwn(is, name), path ? `${path}.${name}` : name);
    parts = [...new Set([...Object.keys(was), ...Object.keys(is)])].flatMap(inside);
  } else if (Array.isArray(was) && Array.isArray(is)) {
    parts = itemChanges(was, is, path);
  }
  return parts.length > 0 ? parts : [{ path, before, after }];
}

function itemChanges(before: Json[], after: Json[], path: string): FieldChange[] {
  for (const key of ITEM_KEYS) {
    const [was, is] = [itemsBy(key, before), itemsBy(key, after)];
    if (!was || !is) continue;
    return [...new Set([...was.keys(), ...is.keys()])].flatMap((name) => {
      const item = { path: `${path}[${name}]`, before: was.get(name), after: is.get(name) };
      return item.before && item.after ? fieldChanges(item.before, item.after, item.path) : [item];
    });
  }
  if (before.length !== after.length) return [];
  return before.flatMap((item, index) => fieldChanges(item, after[index], `${path}[${index}]`));
}

function itemsBy(key: string, items: Json[]): Map<string, Json> | undefined {
  const named = new Map<string, Json>();
  for (const item of items) {
    const name = isJsonObject(item) ? item[key] : undefined;
    if (typeof name !== "string" || named.has(name)) return undefined;
    named.set(name, item);
  }
  return named;
}
