import { type ApiObject, checkDnsSubdomain } from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import { ClaimTaken } from "../store/errors";
import { Field } from "../validation/field";
import { checkFinalizerDomain, validateMetadata, validateMetadataUpdate } from "../validation/metadata";
import { eachItem } from "../validation/rules";
import { invalid } from "./errors";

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
  if (causes.length > 0) throw invalid(kind.resource, object.metadata.name, causes);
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
