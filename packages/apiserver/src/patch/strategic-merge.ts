// A merge patch that merges the lists which the schema gives a strategy, and obeys directives.
import { getOwn, isJsonObject, type Json, type JsonObject, setOwn } from "@reddwarf/core";
import { badRequest } from "../rest/errors";
import { type FieldSchema, STRUCTS, type StructSchema } from "../schema/table";
import { arrange, type Identify, isSubsequence } from "./list-order";

const SET_ORDER = "$setElementOrder/";
const DELETE_FROM = "$deleteFromPrimitiveList/";
/** Each time costs as much as the item is large. */
const MERGES_INTO_ONE_ITEM_MAX = 16;

const isDirective = (key: string) =>
  key === "$retainKeys" || key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM);
const malformed = (problem: string) => badRequest(`the strategic merge patch is malformed: ${problem}`);

export function strategicMerge(
  original: JsonObject,
  patch: JsonObject,
  struct: StructSchema | undefined,
): JsonObject {
  const { $patch, $retainKeys } = patch;
  if ($patch !== undefined) return obey(patch);
  const merged = $retainKeys === undefined ? { ...original } : retainKeys(original, patch, $retainKeys);
  const directives: string[] = [];
  for (const key in patch) {
    if (isDirective(key)) {
      directives.push(key);
    } else if (!Object.hasOwn(patch, SET_ORDER + key)) {
      const value = mergeValue(getOwn(merged, key), patch[key] ?? null, key, getOwn(struct?.fields, key));
      if (value === undefined) delete merged[key];
      else setOwn(merged, key, value);
    }
  }
  for (const key of directives)
    if (key.startsWith(SET_ORDER)) mergeInOrder(merged, patch, key.slice(SET_ORDER.length), struct);
  for (const key of directives)
    if (key.startsWith(DELETE_FROM)) deleteFrom(merged, key.slice(DELETE_FROM.length), patch[key]);
  return merged;
}

function obey({ $patch, ...replacement }: JsonObject): JsonObject {
  if ($patch === "replace") return replacement;
  if ($patch === "delete") return {};
  throw malformed(`$patch must be "replace" or "delete", but is ${JSON.stringify($patch)}`);
}

function retainKeys(original: JsonObject, patch: JsonObject, keys: Json): JsonObject {
  const retained = new Set(listAt("$retainKeys", keys));
  const stray = Object.keys(patch).find(
    (key) => patch[key] !== null && !isDirective(key) && !retained.has(key),
  );
  if (stray !== undefined) throw malformed(`it sets "${stray}", which its $retainKeys leaves out`);
  return Object.fromEntries(Object.entries(original).filter(([key]) => retained.has(key)));
}

function mergeValue(
  original: Json | undefined,
  patch: Json,
  name: string,
  field: FieldSchema | undefined,
): Json | undefined {
  if (patch === null) return undefined;
  if (isJsonObject(original) && isJsonObject(patch)) {
    if (field?.patchStrategy === "replace") return patch;
    return strategicMerge(original, patch, field && !field.shape ? STRUCTS[field.type] : undefined);
  }
  if (!Array.isArray(original) || !Array.isArray(patch)) return asNewValue(patch);
  if (!field?.patchStrategy?.includes("merge")) return patch;
  const { items, named, before } = mergeList(original, patch, name, field);
  return arrange(items, named, before, identifyBy(name, field));
}

/** A patch with nothing to merge into: its nulls go, and so does whatever carries `$patch`. */
function asNewValue(patch: Json): Json | undefined {
  if (Array.isArray(patch)) return patch.map(asNewValue).filter((item) => item !== undefined);
  if (!isJsonObject(patch)) return patch;
  if (patch.$patch !== undefined) return undefined;
  const value: JsonObject = {};
  for (const [key, child = null] of Object.entries(patch)) {
    const kept = child === null || isDirective(key) ? undefined : asNewValue(child);
    if (kept !== undefined) setOwn(value, key, kept);
  }
  return value;
}

interface MergedList {
  /** What is left of the original, and then what is new. */
  readonly items: Json[];
  /** The patch's items, less its directives. */
  readonly named: Json[];
  /** What is left of the original. */
  readonly before: Json[];
}

function mergeList(original: Json[], patch: Json[], name: string, field: FieldSchema): MergedList {
  const identify = identifyBy(name, field);
  if (!field.patchMergeKey)
    return { items: [...new Set([...original, ...patch])], named: patch, before: original };

  const named = patch.filter((item) => directiveOf(item) === undefined);
  const unknown = patch
    .map(directiveOf)
    .find((what) => what !== undefined && what !== "delete" && what !== "replace");
  if (unknown !== undefined)
    throw malformed(`${name}: $patch must be "replace" or "delete", but is ${JSON.stringify(unknown)}`);
  if (patch.some((item) => directiveOf(item) === "replace"))
    return { items: named, named: [], before: named };

  const deleted = new Set(patch.filter((item) => directiveOf(item) === "delete").map(identify));
  const before = original.filter((item) => !deleted.has(identify(item)));
  const items = [...before];
  const places = new Map(items.map((item, place) => [identify(item), place] as const).reverse());
  const merges: number[] = [];
  for (const item of named) {
    const place = places.get(identify(item)) ?? items.length;
    places.set(identify(item), place);
    if ((merges[place] = (merges[place] ?? 0) + 1) > MERGES_INTO_ONE_ITEM_MAX)
      throw malformed(`${name} has more than ${MERGES_INTO_ONE_ITEM_MAX} items with the same merge key`);
    const existing = items[place];
    items[place] = isJsonObject(existing)
      ? strategicMerge(existing, item as JsonObject, STRUCTS[field.type])
      : item;
  }
  return { items, named, before };
}

const directiveOf = (item: Json) => (isJsonObject(item) ? item.$patch : undefined);

function mergeInOrder(
  merged: JsonObject,
  patch: JsonObject,
  name: string,
  struct: StructSchema | undefined,
): void {
  const order = listAt(SET_ORDER + name, patch[SET_ORDER + name]);
  const field = getOwn(struct?.fields, name);
  if (!field) throw malformed(`${SET_ORDER}${name} names no field`);
  const identify = identifyBy(name, field);
  const original = listAt(name, merged[name] ?? []);
  const changes = patch[name] === undefined ? undefined : listAt(name, patch[name]);
  const named = changes?.filter((item) => directiveOf(item) === undefined) ?? [];
  if (order.length > 0 && !isSubsequence(named.map(identify), order.map(identify)))
    throw malformed(`the items of ${name} are not in the order that ${SET_ORDER}${name} gives`);

  let items = original;
  if (changes && !merged[name]) items = asNewValue(changes) as Json[];
  else if (changes)
    items = field.patchStrategy?.includes("merge")
      ? mergeList(original, changes, name, field).items
      : changes;
  else if (!merged[name]) return;
  // In Kubernetes, new items that fill the room of deleted ones rank as if they had been at the end all along.
  const before = field.patchMergeKey ? items.slice(0, original.length) : original;
  merged[name] = arrange(items, order, before, identify);
}

function deleteFrom(merged: JsonObject, name: string, values: Json | undefined): void {
  const deleted = new Set(listAt(DELETE_FROM + name, values));
  const list = getOwn(merged, name);
  if (Array.isArray(list))
    setOwn(
      merged,
      name,
      list.filter((item) => !deleted.has(item)),
    );
}

function identifyBy(name: string, { patchMergeKey }: FieldSchema): Identify {
  if (!patchMergeKey) return (item) => item;
  return (item) => {
    if (!isJsonObject(item)) throw malformed(`the items of ${name} must be objects`);
    const identity = item[patchMergeKey];
    if (identity === undefined) throw malformed(`an item of ${name} lacks its merge key, "${patchMergeKey}"`);
    return identity;
  };
}

function listAt(key: string, value: Json | undefined): Json[] {
  if (!Array.isArray(value)) throw malformed(`${key} must be a list`);
  return value;
}
