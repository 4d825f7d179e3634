// Sets of paths, kept in the form in which they are stored (FieldsV1), so that a write converts nothing.

/**
 * A tree of steps: `f:name` to a field, `k:{"name":"a"}` to a list's item by its keys, `v:"a"` to one by its value.
 * A path is in the set if its node is empty, or has the key ".". Sets never change, so they share their nodes.
 * The empty set is `undefined`.
 */
export interface FieldSet {
  readonly [step: string]: FieldSet | undefined;
}

export type Children = Record<string, FieldSet>;

export const SELF = ".";
export const LEAF: FieldSet = {};

export function hasChildren(set: FieldSet): boolean {
  for (const step in set) if (step !== SELF) return true;
  return false;
}

export function isMember(set: FieldSet | undefined): boolean {
  return set !== undefined && (SELF in set || !hasChildren(set));
}

/** Takes over `children`. */
export function node(isInSet: boolean, children: Children | undefined): FieldSet | undefined {
  if (!children) return isInSet ? LEAF : undefined;
  if (isInSet) children[SELF] = LEAF;
  return children;
}

export function union(left: FieldSet | undefined, right: FieldSet | undefined): FieldSet | undefined {
  if (!left || !right || left === right) return left ?? right;
  let children: Children | undefined;
  for (const step in { ...left, ...right }) {
    const child = step !== SELF && union(left[step], right[step]);
    if (child) (children ??= {})[step] = child;
  }
  return node(isMember(left) || isMember(right), children);
}

/** Taking out a path leaves the paths below it. Costs little where the sets part ways early, as most do. */
export function difference(left: FieldSet | undefined, right: FieldSet | undefined): FieldSet | undefined {
  if (!left || !right) return left;
  let children: Children | undefined;
  for (const step in left) {
    const child = step !== SELF && difference(left[step], right[step]);
    if (child) (children ??= {})[step] = child;
  }
  return node(isMember(left) && !isMember(right), children);
}

export function intersection(left: FieldSet | undefined, right: FieldSet | undefined): FieldSet | undefined {
  if (!left || !right) return undefined;
  let children: Children | undefined;
  for (const step in left) {
    const child = step !== SELF && intersection(left[step], right[step]);
    if (child) (children ??= {})[step] = child;
  }
  return node(isMember(left) && isMember(right), children);
}

/** As people read them: `.spec.containers[name="web"].image`. */
export function pathsIn(set: FieldSet | undefined, prefix = ""): string[] {
  if (!set) return [];
  const steps = Object.keys(set).filter((step) => step !== SELF);
  const below = steps.sort().flatMap((step) => pathsIn(set[step], prefix + printStep(step)));
  return isMember(set) ? [prefix, ...below] : below;
}

function printStep(step: string): string {
  const rest = step.slice(2);
  if (step.startsWith("f:")) return `.${rest}`;
  if (!step.startsWith("k:")) return step.startsWith("v:") ? `[=${rest}]` : `[${rest}]`;
  const keys = Object.entries(JSON.parse(rest) as object);
  return `[${keys.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join()}]`;
}
