import type { ResourceQuotaSpec } from "../api/types.generated";
import { Quantity } from "../quantity";
import { kindChargedFor, type QuotaCharge } from "./charge";

/** The names in `spec.hard` that objects of a kind use up, sorted. `kind` is its qualified name. */
export function quotaNamesFor({ hard = {} }: ResourceQuotaSpec, kind: string): string[] {
  return Object.keys(hard)
    .filter((name) => kindChargedFor(name) === kind)
    .sort();
}

/** Whether an object is in all of a quota's scopes. A scope that is meant for another kind leaves it out. */
export function isInQuotaScope(
  { scopes = [], scopeSelector }: ResourceQuotaSpec,
  charge: QuotaCharge,
): boolean {
  if (!scopes.every((scope) => charge.scopes?.[scope]?.length)) return false;
  return (scopeSelector?.matchExpressions ?? []).every(({ scopeName, operator, values = [] }) => {
    const held = charge.scopes?.[scopeName];
    if (!held) return false;
    if (operator === "In") return held.some((value) => values.includes(value));
    if (operator === "NotIn") return held.length === 0 || held.some((value) => !values.includes(value));
    return held.length > 0 === (operator === "Exists");
  });
}

export interface QuotaUsage {
  readonly used: ReadonlyMap<string, Quantity>;
  /** When it falls without any object having changed. */
  readonly validUntilMs: number;
}

/** Sums `names` over the charges that are in a quota's scope. */
export function quotaUsageOf(
  spec: ResourceQuotaSpec,
  names: readonly string[],
  charges: readonly QuotaCharge[],
): QuotaUsage {
  const counted = charges.filter((charge) => isInQuotaScope(spec, charge));
  const sum = (name: string) =>
    counted.reduce((total, { amounts }) => total.plus(amounts.get(name) ?? Quantity.ZERO), Quantity.ZERO);
  return {
    used: new Map(names.map((name) => [name, sum(name)])),
    validUntilMs: counted.reduce(
      (first, { validUntilMs = Infinity }) => Math.min(first, validUntilMs),
      Infinity,
    ),
  };
}
