import type { ApiObject, Resource } from "@reddwarf/core";
import type { WriteOptions } from "../rest/options";
import type { StoredObject } from "../store/stored-object";

/** A write that is about to be committed. If the commit loses a race, admission sees the write again. */
export interface Attempt {
  readonly operation: "create" | "update" | "delete";
  readonly resource: Resource;
  readonly subresource?: string;
  /** The new state. For a delete, the state that is deleted. */
  readonly object: ApiObject;
  readonly old?: ApiObject;
  readonly options: WriteOptions;
  /** Add the objects that a verdict rests on: the write is committed only while they are unchanged. */
  readonly relyingOn: StoredObject[];
}

/** Refuses by throwing a StatusError. */
export interface AdmissionPlugin {
  /** May change the object. Runs after defaults and before the kind prepares and validates it. */
  mutate?(attempt: Attempt): void | Promise<void>;
  /** Sees the object as it will be stored. */
  validate?(attempt: Attempt): void | Promise<void>;
}

export async function admit(
  plugins: readonly AdmissionPlugin[],
  phase: keyof AdmissionPlugin,
  attempt: Attempt,
): Promise<void> {
  for (const plugin of plugins) {
    const pending = plugin[phase]?.(attempt);
    if (pending) await pending;
  }
}
