// What an applied configuration does to an object: the fields that it claims, sets and gives up.
import { getOwn, isJsonObject, type Json, type JsonObject, setOwn } from "@reddwarf/core";
import { badRequest } from "../rest/errors";
import { type Children, type FieldSet, hasChildren, isMember, LEAF, node, pathsIn, union } from "./field-set";
import { isForeignTo, isHollow, itemsByStep, type ListShape, type Shape } from "./shape";

/** The fields that a configuration has an opinion on. A struct counts only through its fields, unless it is empty. */
export function claimedBy(shape: Shape, config: Json): FieldSet | undefined {
  if (shape.form === "atom" || config === null || isForeignTo(shape, config)) return LEAF;
  let children: Children | undefined;
  if (shape.form === "list") {
    for (const [step, [item = null]] of itemsByStep(shape, config))
      (children ??= {})[step] = union(LEAF, claimedBy(shape.item, item)) ?? LEAF;
    return children;
  }
  for (const [key, value = null] of Object.entries(config as JsonObject)) {
    const child = shape.child(key);
    const below = child && claimedBy(child.shape, value);
    const claimed = shape.form === "map" || child?.isEntry ? union(LEAF, below) : below;
    if (child && claimed) (children ??= {})[child.step] = claimed;
  }
  return node(isHollow(config), children);
}

/** Changes neither input. `steps` lead to the value, for errors. */
export function merge(shape: Shape, live: Json | undefined, config: Json, steps: string[] = []): Json {
  if (shape.form === "atom" || isForeignTo(shape, config) || isForeignTo(shape, live)) return config;
  if (isHollow(config)) return isHollow(live) ? config : (live ?? null);
  if (shape.form === "list")
    return mergeList(shape, Array.isArray(live) ? live : [], config as Json[], steps);
  const merged: JsonObject = isJsonObject(live) ? { ...live } : {};
  for (const [key, value = null] of Object.entries(config as JsonObject)) {
    const child = shape.child(key);
    if (child) setOwn(merged, key, merge(child.shape, getOwn(merged, key), value, [...steps, child.step]));
  }
  return merged;
}

/** The configuration's items come in its order. The others keep their places among them as far as that allows. */
function mergeList(shape: ListShape, live: Json[], config: Json[], steps: string[]): Json[] {
  const wanted = itemsByStep(shape, config);
  const existing = itemsByStep(shape, live);
  const liveSteps = live.map(shape.stepTo);
  const shared = [...wanted.keys()].filter((step) => existing.has(step)).reverse();
  const merged: Json[] = [];
  let at = 0;
  const takeOthersUpTo = (stop: string | undefined) => {
    for (; at < live.length && liveSteps[at] !== stop; at++)
      if (!wanted.has(liveSteps[at] ?? "")) merged.push(live[at] ?? null);
  };
  for (const [step, [item = null, repeated]] of wanted) {
    if (repeated !== undefined) throw repeatedItem([...steps, step]);
    takeOthersUpTo(shared.at(-1));
    if (step === shared.at(-1)) shared.pop();
    const [old, ambiguous] = existing.get(step) ?? [];
    merged.push(merge(shape.item, ambiguous === undefined ? old : undefined, item, [...steps, step]));
  }
  takeOthersUpTo(undefined);
  return merged;
}

function repeatedItem(steps: string[]): Error {
  const [path = ""] = pathsIn(steps.reduceRight((below, step) => ({ [step]: below }), LEAF));
  return badRequest(`the configuration has duplicate entries for ${path}`);
}

/**
 * Takes out what a manager had `applied` and nobody has `owned` since. A struct's field is held by any path through
 * it, and an item or a map's entry only by its own. What is left empty becomes null.
 */
export function prune(shape: Shape, value: Json, applied: FieldSet, owned: readonly FieldSet[]): Json {
  if (shape.form === "atom" || isHollow(value) || isForeignTo(shape, value) || !hasChildren(applied))
    return value;
  const pruneChild = (step: string, childShape: Shape, child: Json, isEntry = false): Json | undefined => {
    const had = applied[step];
    if (!had) return child;
    const held = owned.map((set) => set[step]).filter((set) => set !== undefined);
    const isGivenUp =
      shape.form === "struct" && !isEntry ? held.length === 0 : isMember(had) && !held.some(isMember);
    return isGivenUp ? undefined : prune(childShape, child, had, held);
  };

  let pruned: Json[] | JsonObject;
  if (shape.form === "list") {
    const items = (value as Json[]).map((item) => pruneChild(shape.stepTo(item), shape.item, item));
    pruned = items.filter((item) => item !== undefined);
  } else {
    pruned = { ...(value as JsonObject) };
    for (const [key, child] of Object.entries(pruned)) {
      const field = shape.child(key);
      if (!field || child === undefined) continue;
      const kept = pruneChild(field.step, field.shape, child, field.isEntry);
      if (kept === undefined) delete pruned[key];
      else setOwn(pruned, key, kept);
    }
  }
  return isHollow(pruned) ? null : pruned;
}
