import {
  type ApiObject,
  qualifiedName,
  type QuotaCharge,
  quotaChargeOf,
  quotaNamesFor,
  quotaUsageOf,
  type Resource,
  type ResourceQuota,
  type ResourceQuotaStatus,
} from "@reddwarf/core";

/** The objects of one kind in a quota's namespace. */
export interface Counted {
  readonly resource: Resource;
  /** Undefined until they have been listed. */
  readonly objects: readonly ApiObject[] | undefined;
}

/** A name that no kind answers to has no usage. One whose objects aren't listed yet keeps the last. */
export function quotaStatusOf(
  { spec, status }: ResourceQuota,
  counted: readonly Counted[],
  nowMs: number,
): { status: ResourceQuotaStatus; validUntilMs: number } {
  const used: [name: string, amount: string][] = [];
  let validUntilMs = Infinity;
  for (const { resource, objects } of counted) {
    const names = quotaNamesFor(spec, qualifiedName(resource));
    if (!objects) {
      used.push(...Object.entries(status.used ?? {}).filter(([name]) => names.includes(name)));
      continue;
    }
    const usage = quotaUsageOf(
      spec,
      names,
      objects.map((object) => chargeOf(resource, object, nowMs)),
    );
    for (const [name, amount] of usage.used) used.push([name, String(amount)]);
    validUntilMs = Math.min(validUntilMs, usage.validUntilMs);
  }
  return {
    status: { hard: spec.hard, used: used.length > 0 ? Object.fromEntries(used) : undefined },
    validUntilMs,
  };
}

/** Each change recounts the whole namespace, in which most objects are as they were. */
const charges = new WeakMap<ApiObject, QuotaCharge>();

function chargeOf(resource: Resource, object: ApiObject, nowMs: number): QuotaCharge {
  let charge = charges.get(object);
  if (!charge || nowMs >= (charge.validUntilMs ?? Infinity)) {
    charges.set(object, (charge = quotaChargeOf(resource, object, nowMs)));
  }
  return charge;
}
