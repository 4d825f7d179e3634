// What a candidate makes of a Lease. Other Kubernetes clients read and write the same fields.
import { type Lease, type LeaseSpec, microTimestamp } from "@reddwarf/core";
import { isKnownDead } from "./identity";

export function isFreeFor(identity: string, { spec: { holderIdentity: holder } }: Lease): boolean {
  return !holder || holder === identity || isKnownDead(holder);
}

/** The spec that takes the lease, or renews it. */
export function heldBy(identity: string, leaseMs: number, spec: LeaseSpec | undefined): LeaseSpec {
  const now = microTimestamp();
  const renewed = { ...spec, leaseDurationSeconds: Math.ceil(leaseMs / 1000), renewTime: now };
  if (spec?.holderIdentity === identity) return renewed;
  const leaseTransitions = spec ? (spec.leaseTransitions ?? 0) + 1 : 0;
  return { ...renewed, holderIdentity: identity, acquireTime: now, leaseTransitions };
}

export function released(spec: LeaseSpec): LeaseSpec {
  return { ...spec, holderIdentity: "", leaseDurationSeconds: 1, renewTime: microTimestamp() };
}
