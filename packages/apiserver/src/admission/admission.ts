import type { ApiObject, DeleteOptions, Resource } from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import { forbidden } from "../rest/errors";
import type { WriteOptions } from "../rest/options";
import type { StoredObject } from "../store/stored-object";

/** A write that is about to be committed. If the commit loses a race, admission sees the write again. */
export interface Attempt<T extends ApiObject = ApiObject> {
  readonly operation: "create" | "update" | "delete";
  readonly kind: Kind;
  readonly resource: Resource;
  readonly subresource?: string;
  readonly view?: PartView;
  /** The new state. For a delete, the state that is deleted. */
  readonly object: T;
  readonly old?: T;
  readonly options: WriteOptions;
  readonly deleteOptions?: DeleteOptions;
  /** Add the objects that a verdict rests on: the write is committed only while they are unchanged. */
  readonly relyingOn: StoredObject[];
}

/** For a subresource that is of another kind than its object: how webhooks and policies see it. */
export interface PartView {
  readonly resource: Resource;
  show(object: ApiObject): ApiObject;
  /** Changes `object` as a webhook has changed what it was shown. */
  takeBack(object: ApiObject, shown: ApiObject): void;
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

/** Whether it creates or updates an object of this kind, through whichever subresource. */
export function writes<T extends ApiObject>(attempt: Attempt, resource: Resource<T>): attempt is Attempt<T> {
  return attempt.resource === resource && attempt.operation !== "delete";
}

export function creates<T extends ApiObject>(attempt: Attempt, resource: Resource<T>): attempt is Attempt<T> {
  return attempt.resource === resource && attempt.operation === "create";
}

export function refuse({ resource, object }: Attempt, why: string): never {
  throw forbidden(resource, object.metadata.name, why);
}
