import { keyOf } from "@reddwarf/core";
import type { Presence } from "../pod-shape";
import type { Resident } from "./resident";

/** Something that happened in the cluster, and that may let a waiting pod fit. */
export type Change =
  | { readonly kind: "pod-added" | "pod-removed"; readonly pod: Resident }
  /** `claim` is the `namespace/name` of the only claim that it concerns, if there is such a one. */
  | { readonly kind: "storage"; readonly claim?: string }
  | { readonly kind: "namespace" | "workload" };

export function concernsClaims(change: Change, { namespace, claims }: Presence): boolean {
  if (change.kind !== "storage") return false;
  return claims.some((name) => !change.claim || change.claim === keyOf({ namespace, name }));
}
