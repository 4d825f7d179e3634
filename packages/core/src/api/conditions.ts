interface AnyCondition {
  type: string;
  status: string;
  lastTransitionTime?: string;
}

export function findCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

export function isConditionTrue(conditions: readonly AnyCondition[] | undefined, type: string): boolean {
  return findCondition(conditions, type)?.status === "True";
}

/** A copy of `conditions` with `next` in its type's place. The transition time moves only with the status. */
export function withCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  next: C,
  now: string,
): C[] {
  const all = conditions ?? [];
  const current = findCondition(all, next.type);
  const since = current?.status === next.status ? current.lastTransitionTime : undefined;
  const dated = { ...next, lastTransitionTime: since ?? now };
  return current ? all.map((condition) => (condition === current ? dated : condition)) : [...all, dated];
}
