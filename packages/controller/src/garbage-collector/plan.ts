import type { OwnerReference } from "@reddwarf/core";
import { FOREGROUND, type Graph, type Item, ORPHAN } from "./graph";

/** `waiting` is an owner that is being deleted in the foreground. One that can't be looked up counts as alive. */
export type OwnerState = "alive" | "waiting" | "gone";

export type Step =
  | { readonly op: "delete"; readonly policy: "Background" | "Foreground" | "Orphan" }
  | { readonly op: "set-owners"; readonly owners: readonly OwnerReference[] }
  | { readonly op: "orphan-dependents" }
  | { readonly op: "release" };

/** For an object that is being deleted. */
export function planFinalizing(item: Item, graph: Graph): Step | undefined {
  if (item.finalizers.includes(ORPHAN)) return { op: "orphan-dependents" };
  return item.finalizers.includes(FOREGROUND) && !graph.isBlocked(item) ? { op: "release" } : undefined;
}

/** For any other. `states` has one entry for each of its owners. */
export function planCollecting(item: Item, states: readonly OwnerState[], graph: Graph): Step | undefined {
  const owners = item.owners.filter((_owner, index) => states[index] === "alive");
  if (owners.length === item.owners.length) return undefined;
  if (owners.length > 0) return { op: "set-owners", owners };
  if (states.includes("waiting") && graph.hasDependents(item.uid))
    return { op: "delete", policy: "Foreground" };
  if (item.finalizers.includes(ORPHAN)) return { op: "delete", policy: "Orphan" };
  return { op: "delete", policy: item.finalizers.includes(FOREGROUND) ? "Foreground" : "Background" };
}
