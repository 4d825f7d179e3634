import {
  qualifiedName,
  type QuotaCharge,
  quotaChargeOf,
  quotaNamesFor,
  type QuotaUsage,
  quotaUsageOf,
  type Resource,
  type ResourceQuota,
} from "@reddwarf/core";
import type { Store } from "../../store/store";
import type { StoredObject } from "../../store/stored-object";

/** What the objects in the cache use. Each version of an object is parsed once, and a sum is kept while it holds. */
export class StoredUsage {
  private readonly charges = new WeakMap<StoredObject, QuotaCharge>();
  private readonly sums = new WeakMap<ResourceQuota, Map<string, QuotaUsage & { revision: number }>>();

  constructor(private readonly store: Store) {}

  chargeOf(resource: Resource, stored: StoredObject, nowMs: number): QuotaCharge {
    let charge = this.charges.get(stored);
    if (!charge || nowMs >= (charge.validUntilMs ?? Infinity)) {
      this.charges.set(stored, (charge = quotaChargeOf(resource, stored.parse(), nowMs)));
    }
    return charge;
  }

  /** By the objects of one kind. */
  usedOf(quota: ResourceQuota, resource: Resource, nowMs: number): QuotaUsage["used"] {
    const kind = qualifiedName(resource);
    const revision = this.store.revisionOf(kind);
    const byKind = this.sums.get(quota) ?? new Map<string, QuotaUsage & { revision: number }>();
    const known = byKind.get(kind);
    if (known?.revision === revision && nowMs < known.validUntilMs) return known.used;

    const objects = this.store.select(kind, { namespace: quota.metadata.namespace });
    const charges = objects.map((stored) => this.chargeOf(resource, stored, nowMs));
    const usage = quotaUsageOf(quota.spec, quotaNamesFor(quota.spec, kind), charges);
    this.sums.set(quota, byKind.set(kind, { ...usage, revision }));
    return usage.used;
  }
}
