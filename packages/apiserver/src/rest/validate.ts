import { type ApiObject, checkDnsSubdomain } from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import { ClaimTaken } from "../store/errors";
import type { Plan } from "../store/store";
import type { StoredObject } from "../store/stored-object";
import { Field } from "../validation/field";
import { checkFinalizerDomain, validateMetadata, validateMetadataUpdate } from "../validation/metadata";
import { eachItem } from "../validation/rules";
import { invalid } from "./errors";

/** What `validateObject` has thrown. */
const verdicts = new WeakSet<Error>();

/** Throws 422 with all that is wrong in the metadata, and all that `validateRest` reports. */
export function validateObject<T extends ApiObject>(
  kind: Kind<T>,
  object: T,
  old: T | undefined,
  validateRest: (root: Field) => void,
): void {
  const causes = Field.collect((root) => {
    validateMetadata(object.metadata, kind.checkName ?? checkDnsSubdomain, root.at("metadata"));
    if (old) validateMetadataUpdate(object.metadata, old.metadata, root.at("metadata"));
    if (!kind.takesAnyFinalizer) {
      eachItem(object.metadata.finalizers, root.at("metadata").at("finalizers"), (name, field) =>
        field.check(name, checkFinalizerDomain),
      );
    }
    validateRest(root);
  });
  if (causes.length === 0) return;
  const verdict = invalid(kind.resource, object.metadata.name, causes);
  verdicts.add(verdict);
  throw verdict;
}

/**
 * The store runs a plan that refuses once more, in case the cache was behind. This spares a kind whose validation
 * is costly, and reads no other object, from being validated again against the same version.
 */
export function keepingVerdict(plan: Plan): Plan {
  let last: { current: StoredObject | undefined; verdict: Error } | undefined;
  return async (current) => {
    if (last && last.current === current) throw last.verdict;
    try {
      return await plan(current);
    } catch (error) {
      if (error instanceof Error && verdicts.has(error)) last = { current, verdict: error };
      throw error;
    }
  };
}

/** Turns a lost claim into a 422 that names the field which asked for it. Other errors stay as they are. */
export function explainClaim<T extends ApiObject>(
  error: unknown,
  kind: Kind<T>,
  object: T | undefined,
): unknown {
  if (!(error instanceof ClaimTaken) || !object) return error;
  const claim = kind.claims?.(object).find(({ key }) => key === error.claim);
  return invalid(
    kind.resource,
    object.metadata.name,
    Field.collect((root) => claim?.refuse(root)),
  );
}
