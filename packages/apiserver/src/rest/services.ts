import type { AdmissionPlugin } from "../admission/admission";
import type { Hooks } from "../admission/hooks/hooks";
import type { Authorizer } from "../auth/authorizer";
import type { Past } from "../history/past";
import type { Allocation, Kind } from "../kinds/kind";
import { keyFor, readOne } from "../kinds/storage";
import type { Plan, Store } from "../store/store";
import type { StoredObject } from "../store/stored-object";
import type { ObjectRef } from "@reddwarf/core";
import { notFound } from "./errors";
import type { WriteOptions } from "./options";

/** What the operations on objects work with. */
export interface Services {
  readonly store: Store;
  readonly past: Past;
  readonly authorizer: Authorizer;
  readonly admission: readonly AdmissionPlugin[];
  /** Among `admission`, and also asked about the requests that store no object of their own. */
  readonly hooks: Hooks;
  readonly allocation: Allocation;
}

/** Runs a plan on one object in the caller's name, and resolves with the object afterwards. */
export async function transact(
  { store }: Services,
  kind: Kind,
  ref: ObjectRef,
  options: WriteOptions,
  plan: Plan,
): Promise<StoredObject> {
  const author = `${options.user.username}\n${options.userAgent}`;
  const stored = await store.transact(
    keyFor(kind, ref),
    { author, dryRun: options.dryRun },
    kind.aroundWrite?.(plan) ?? plan,
  );
  if (!stored) throw notFound(kind.resource, ref.name);
  return kind.custom ? readOne(kind, stored) : stored;
}
