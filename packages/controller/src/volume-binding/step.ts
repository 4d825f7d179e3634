import type { EventNote } from "@reddwarf/client";
import type { PersistentVolume, PersistentVolumeClaim } from "@reddwarf/core";

/**
 * The next write toward a binding, and what to tell of it. Each carries the version that it was planned from, so
 * one that lost a race is refused. The change that it makes brings on the next.
 */
export interface Step {
  readonly write?:
    | { readonly volume: PersistentVolume; readonly subresource?: "status" }
    | { readonly claim: PersistentVolumeClaim; readonly subresource?: "status" };
  readonly note?: EventNote;
}

export const normal = (reason: string, message: string): EventNote => ({ type: "Normal", reason, message });
export const warning = (reason: string, message: string): EventNote => ({ type: "Warning", reason, message });

/** An undefined value takes the annotation off. */
export function annotated<T extends PersistentVolume | PersistentVolumeClaim>(
  object: T,
  annotations: Record<string, string | undefined>,
): T {
  const entries = Object.entries({ ...object.metadata.annotations, ...annotations });
  const kept = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  return { ...object, metadata: { ...object.metadata, annotations: kept } };
}
