import {
  type ApiObject,
  type DeleteOptions,
  jsonEqual,
  type ObjectRef,
  type Preconditions,
  type Resource,
  timestamp,
} from "@reddwarf/core";
import { admit, type Attempt } from "../admission/admission";
import type { Kind } from "../kinds/kind";
import { fromStored, toStored } from "../kinds/storage";
import type { StoredObject } from "../store/stored-object";
import { conflict, forbidden, notFound } from "./errors";
import type { WriteOptions } from "./options";
import { type Services, transact } from "./services";

/** The garbage collector acts on these, and then takes them off. */
const PROPAGATION_FINALIZERS: Readonly<Record<string, string>> = {
  Orphan: "orphan",
  Foreground: "foregroundDeletion",
};
/** A century: longer periods would leave the range of dates. */
const GRACE_SECONDS_MAX = 100 * 365 * 86_400;

export interface Deleted {
  /** Its last state, or its state while it waits. */
  readonly stored: StoredObject;
  readonly isGone: boolean;
}

/** Removes an object, or marks it for removal while a grace period or a finalizer holds it. */
export async function deleteObject<T extends ApiObject>(
  services: Services,
  kind: Kind<T>,
  ref: ObjectRef,
  how: DeleteOptions,
  options: WriteOptions,
): Promise<Deleted> {
  let isGone = false;
  const stored = await transact(services, kind, ref, options, async (current) => {
    if (!current) throw notFound(kind.resource, ref.name);
    const old = fromStored(kind, current);
    checkPreconditions(kind.resource, old, how.preconditions);
    const refusal = kind.whyUndeletable?.(old);
    if (refusal) throw forbidden(kind.resource, ref.name, refusal);
    const attempt: Attempt = {
      operation: "delete",
      kind,
      resource: kind.resource,
      object: old,
      old,
      options,
      deleteOptions: how,
      relyingOn: [],
    };
    await admit(services.admission, "mutate", attempt);
    await admit(services.admission, "validate", attempt);

    const object = markForDeletion(kind, fromStored(kind, current), how);
    isGone = isReadyToGo(kind, object);
    if (!isGone && jsonEqual(object, old)) return undefined;
    // Only what shuts down gracefully shows the mark when it goes at once.
    const last = isGone && !kind.gracePeriodSeconds ? old : object;
    return { op: isGone ? "delete" : "put", object: toStored(kind, last), relyingOn: attempt.relyingOn };
  });
  return { stored, isGone };
}

export function isReadyToGo<T extends ApiObject>(kind: Kind<T>, object: T): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = object.metadata;
  return (
    Boolean(deletionTimestamp) &&
    !deletionGracePeriodSeconds &&
    !finalizers?.length &&
    !kind.holdsDeletion?.(object)
  );
}

export function checkPreconditions(
  resource: Resource,
  { metadata }: ApiObject,
  preconditions: Preconditions = {},
): void {
  for (const key of ["uid", "resourceVersion"] as const) {
    const expected = preconditions[key];
    if (expected === undefined || expected === metadata[key]) continue;
    throw conflict(
      resource,
      metadata.name,
      `Precondition failed: the ${key} is ${metadata[key]}, not ${expected}`,
    );
  }
}

function markForDeletion<T extends ApiObject>(kind: Kind<T>, object: T, how: DeleteOptions): T {
  const { metadata } = object;
  const { deletionTimestamp, deletionGracePeriodSeconds: earlierGrace = 0 } = metadata;
  const requested =
    how.gracePeriodSeconds !== undefined && how.gracePeriodSeconds < 0 ? 1 : how.gracePeriodSeconds;
  const finalizers = finalizersFor(kind, metadata.finalizers ?? [], how);
  metadata.finalizers = finalizers.length > 0 ? finalizers : undefined;

  const setGrace = (beganMs: number, seconds: number) => {
    metadata.deletionTimestamp = timestamp(beganMs + seconds * 1000);
    metadata.deletionGracePeriodSeconds = seconds;
  };
  if (!deletionTimestamp) {
    setGrace(Date.now(), Math.min(kind.gracePeriodSeconds?.(object, requested) ?? 0, GRACE_SECONDS_MAX));
    if (metadata.generation) metadata.generation++;
    kind.prepareDeletion?.(object);
  } else if (requested !== undefined && requested < earlierGrace) {
    // A second delete can shorten the wait, never lengthen it.
    setGrace(Date.parse(deletionTimestamp) - earlierGrace * 1000, requested);
  }
  return object;
}

function finalizersFor(
  kind: Kind,
  present: readonly string[],
  { propagationPolicy, orphanDependents }: DeleteOptions,
): string[] {
  const ours = Object.values(PROPAGATION_FINALIZERS);
  const legacy = orphanDependents === undefined ? undefined : orphanDependents ? "Orphan" : "Background";
  const asked = propagationPolicy ?? legacy;
  const standing =
    present.find((name) => ours.includes(name)) ?? (kind.orphansByDefault ? "orphan" : undefined);
  const wanted = asked ? PROPAGATION_FINALIZERS[asked] : standing;
  const kept = present.filter((name) => name === wanted || !ours.includes(name));
  return wanted && !kept.includes(wanted) ? [...kept, wanted] : kept;
}
