import { type ApiObject, jsonEqual, type ObjectRef } from "@reddwarf/core";
import { admit, type Attempt, type PartView } from "../admission/admission";
import { accessTo } from "../auth/access";
import { authorize } from "../auth/authorizer";
import type { Kind } from "../kinds/kind";
import { fromStored, toStored } from "../kinds/storage";
import { warningsFor } from "../kinds/unsupported";
import { isSameButForTimes } from "../managed-fields/entries";
import { fieldManagerFor, managerName } from "../managed-fields/managers";
import { respelled } from "../schema/respell";
import { structOf } from "../schema/table";
import type { Mutation } from "../store/store";
import type { StoredObject } from "../store/stored-object";
import type { Field } from "../validation/field";
import { planCreate } from "./create";
import { isReadyToGo } from "./delete";
import { conflict, notFound } from "./errors";
import type { WriteOptions } from "./options";
import { type Services, transact } from "./services";
import { explainClaim, validateObject } from "./validate";

/** The part of an object that a route may write: all but the status, the status alone, and so on. */
export interface Part<T> {
  readonly subresource?: string;
  readonly view?: PartView;
  /** Returns what is to be stored: `given`, with all that lies outside this part as it was. */
  prepare(given: T, old: T, services: Services): T;
  validate(object: T, old: T, root: Field): void;
  warnings?(object: T): string[];
}

export interface Update<T> {
  readonly part: Part<T>;
  /** Returns a fresh, normalized object. It must not change `old`, and may be called several times. */
  change(old: T): T;
  /** Likewise, for where there is no object yet. Without this, that is a 404. */
  create?(): T;
  /** Whether what these return has its final `managedFields`. Otherwise the caller comes to own what changes. */
  readonly setsManagedFields?: boolean;
}

export interface Updated {
  readonly stored: StoredObject;
  readonly created: boolean;
}

export function mainPart<T extends ApiObject>(kind: Kind<T>, subresource?: string): Part<T> {
  return {
    subresource,
    prepare(object, old, { allocation }) {
      if (kind.status) Object.assign(object, { status: statusOf(old) });
      kind.prepareUpdate?.(object, old);
      kind.allocate?.(object, old, allocation);
      return object;
    },
    validate(object, old, root) {
      kind.validate?.(object, root);
      kind.validateUpdate?.(object, old, root);
    },
    warnings: (object) => (subresource ? [] : warningsFor(kind, object)),
  };
}

export function statusPart<T extends ApiObject>(kind: Kind<T>): Part<T> {
  return {
    subresource: "status",
    prepare(given, old) {
      const object = { ...old, metadata: given.metadata, status: statusOf(given) };
      for (const key of kind.status?.keptMetadata ?? [])
        Object.assign(object.metadata, { [key]: old.metadata[key] });
      kind.status?.prepare?.(object, old);
      return object;
    },
    validate: (object, old, root) => kind.status?.validate?.(object, old, root),
  };
}

const statusOf = (object: ApiObject) => (object as { status?: unknown }).status;

export async function updateObject<T extends ApiObject>(
  services: Services,
  kind: Kind<T>,
  ref: ObjectRef,
  update: Update<T>,
  options: WriteOptions,
): Promise<Updated> {
  let object: T | undefined;
  let created = false;
  const stored = await transact(services, kind, ref, options, (current) => {
    created = !current;
    const old = current && fromStored(kind, current);
    object = old ? update.change(old) : update.create?.();
    if (!object) throw notFound(kind.resource, ref.name);
    // The request was let in as an update or a patch.
    if (!old) authorize(services.authorizer, options.user, accessTo("create", kind.resource, ref));
    return old
      ? planUpdate(services, kind, update, object, old, options)
      : planCreate(services, kind, object, options, update.setsManagedFields);
  }).catch((error: unknown) => {
    throw explainClaim(error, kind, object);
  });
  return { stored, created };
}

export async function planUpdate<T extends ApiObject>(
  services: Services,
  kind: Kind<T>,
  { part, setsManagedFields }: Update<T>,
  given: T,
  old: T,
  options: WriteOptions,
): Promise<Mutation | undefined> {
  const { resource } = kind;
  const { resourceVersion, name } = old.metadata;
  if ((given.metadata.resourceVersion || resourceVersion) !== resourceVersion) {
    throw conflict(resource, name, "the object has been modified; read it again and repeat your change");
  }
  const attempt: Attempt = {
    operation: "update",
    kind,
    resource,
    subresource: part.subresource,
    view: part.view,
    object: given,
    old,
    options,
    relyingOn: [],
  };
  kind.setDefaults?.(given);
  keepSystemMetadata(given, old);
  if (!setsManagedFields)
    fieldManagerFor(kind, part.subresource).recordUpdate(given, old, managerName(options));
  await admit(services.admission, "mutate", attempt);

  const object = part.prepare(given, old, services);
  const isStatus = part.subresource === "status";
  const before = isStatus ? old : respelled(structOf(resource), old, object);
  if (kind.desiredState && !isStatus && !jsonEqual(kind.desiredState(object), kind.desiredState(before))) {
    object.metadata.generation = (old.metadata.generation ?? 0) + 1;
  }
  validateObject(kind, object, old, (root) => part.validate(object, before, root));
  await admit(services.admission, "validate", { ...attempt, object });
  for (const warning of part.warnings?.(object) ?? []) options.warnings.add(warning);

  // Taking away the last finalizer completes a deletion that was waiting for it.
  const op = isReadyToGo(kind, object) ? "delete" : "put";
  if (op === "put" && isSameButForTimes(object, old)) return undefined;
  return { op, object: toStored(kind, object), relyingOn: attempt.relyingOn };
}

/** What the server owns stays as it was. A caller may leave it out, and validation refuses a different uid. */
function keepSystemMetadata({ metadata }: ApiObject, { metadata: old }: ApiObject): void {
  metadata.uid ||= old.uid;
  metadata.resourceVersion = old.resourceVersion;
  metadata.generation = old.generation;
  metadata.creationTimestamp = old.creationTimestamp;
  metadata.deletionTimestamp = old.deletionTimestamp ?? metadata.deletionTimestamp;
  metadata.deletionGracePeriodSeconds ??= old.deletionGracePeriodSeconds;
  metadata.selfLink = undefined;
}
