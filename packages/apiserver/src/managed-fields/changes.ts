import { getOwn, isJsonObject, type Json, jsonEqual, type JsonObject } from "@reddwarf/core";
import { type Children, type FieldSet, LEAF, node, union } from "./field-set";
import { isForeignTo, isHollow, itemsByStep, type ListShape, type ObjectShape, type Shape } from "./shape";

export interface Changes {
  /** What is new, or has another value. */
  readonly written?: FieldSet;
  readonly removed?: FieldSet;
}

interface ChangesBelow {
  written?: Children;
  removed?: Children;
}

const WRITTEN: Changes = { written: LEAF };
const REMOVED: Changes = { removed: LEAF };
const NOTHING: JsonObject = {};

/** Runs on every write, and allocates next to nothing for the parts that are the same. */
export function changesBetween(
  shape: Shape,
  before: Json | undefined,
  after: Json | undefined,
): Changes | undefined {
  if (before === after) return undefined;
  if (shape.form === "atom" || (isHollow(before) && isHollow(after))) {
    return after === undefined ? REMOVED : jsonEqual(before, after) ? undefined : WRITTEN;
  }
  const isReplaced = isForeignTo(shape, after) && !jsonEqual(before, after);
  const below = shape.form === "list" ? inList(shape, before, after) : inObject(shape, before, after);
  const written = node(
    before === undefined || isReplaced || (isForeignTo(shape, before) && isJsonObject(after)),
    below?.written,
  );
  const removed = node(after === undefined, below?.removed);
  return (written ?? removed) && { written, removed };
}

function inObject(
  shape: ObjectShape,
  before: Json | undefined,
  after: Json | undefined,
): ChangesBelow | undefined {
  const left = isJsonObject(before) ? before : NOTHING;
  const right = isJsonObject(after) ? after : NOTHING;
  let below: ChangesBelow | undefined;
  for (const key in right) {
    const old = getOwn(left, key);
    const child = old !== right[key] && shape.child(key);
    if (child) below = note(below, child.step, changesBetween(child.shape, old, right[key]));
  }
  for (const key in left) {
    const child = !Object.hasOwn(right, key) && shape.child(key);
    if (child) below = note(below, child.step, changesBetween(child.shape, left[key], undefined));
  }
  return below;
}

function inList(
  shape: ListShape,
  before: Json | undefined,
  after: Json | undefined,
): ChangesBelow | undefined {
  if (jsonEqual(before, after)) return undefined;
  const [left, right] = [itemsByStep(shape, before), itemsByStep(shape, after)];
  let below: ChangesBelow | undefined;
  for (const [step, items] of right)
    below = note(below, step, inItems(shape.item, left.get(step) ?? [], items));
  for (const [step, items] of left)
    if (!right.has(step)) below = note(below, step, inItems(shape.item, items, []));
  return below;
}

/** Items that have the same keys can't be told apart, so they are owned as one. */
function inItems(shape: Shape, before: Json[], after: Json[]): Changes | undefined {
  if (before.length < 2 && after.length < 2) return changesBetween(shape, before[0], after[0]);
  if (before.length > 1 && after.length > 1) return jsonEqual(before, after) ? undefined : WRITTEN;
  if (after.length > 1) return { ...changesBetween(shape, before[0], undefined), written: LEAF };
  return { ...changesBetween(shape, undefined, after[0]), removed: LEAF };
}

function note(
  below: ChangesBelow | undefined,
  step: string,
  changes: Changes | undefined,
): ChangesBelow | undefined {
  if (!changes) return below;
  below ??= { written: undefined, removed: undefined };
  if (changes.written) (below.written ??= {})[step] = changes.written;
  if (changes.removed) (below.removed ??= {})[step] = changes.removed;
  return below;
}

export function allChanged(changes: Changes | undefined): FieldSet | undefined {
  return union(changes?.written, changes?.removed);
}
