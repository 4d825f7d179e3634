import { randomUUID } from "node:crypto";
import { type ApiObject, cloneJson, isAlreadyExists, timestamp } from "@reddwarf/core";
import { admit, type Attempt } from "../admission/admission";
import { Renamed } from "../admission/hooks/attempts";
import type { Kind } from "../kinds/kind";
import { toStored } from "../kinds/storage";
import { fieldManagerFor, managerName } from "../managed-fields/managers";
import { warningsFor } from "../kinds/unsupported";
import { normalize } from "../schema/normalize";
import { structNamed, structOf } from "../schema/table";
import type { Mutation } from "../store/store";
import type { StoredObject } from "../store/stored-object";
import { alreadyExists, badRequest } from "./errors";
import { withSuffix } from "./generate-name";
import type { WriteOptions } from "./options";
import { type Services, transact } from "./services";
import { explainClaim, validateObject } from "./validate";

const NAME_ATTEMPTS_MAX = 8;

/** Stores a normalized object that doesn't exist yet. */
export async function createObject<T extends ApiObject>(
  services: Services,
  kind: Kind<T>,
  given: T,
  options: WriteOptions,
): Promise<StoredObject> {
  const { name: chosenName, generateName, namespace, resourceVersion } = given.metadata;
  if (resourceVersion)
    throw badRequest("metadata.resourceVersion must not be set on an object that is to be created");
  const naming = chosenName ? options : { ...options, isNameGenerated: true };
  for (let attempt = 1; ; attempt++) {
    const name = chosenName || (generateName ? withSuffix(generateName) : "");
    let object: T | undefined;
    try {
      return await transact(services, kind, { namespace, name }, options, async (current) => {
        object = cloneJson(given);
        object.metadata.name = name;
        const mutation = await planCreate(services, kind, object, naming);
        if (current) throw alreadyExists(kind.resource, name);
        return mutation;
      });
    } catch (error) {
      if (error instanceof Renamed)
        return createObject(services, kind, error.object as T, { ...options, skipsHooks: "mutating" });
      if (chosenName || !isAlreadyExists(error) || attempt === NAME_ATTEMPTS_MAX)
        throw explainClaim(error, kind, object);
    }
  }
}

/** Takes a new object through defaults, admission and validation, changing it on the way. */
export async function planCreate<T extends ApiObject>(
  services: Services,
  kind: Kind<T>,
  object: T,
  options: WriteOptions,
  hasManagedFields = false,
): Promise<Mutation> {
  const attempt: Attempt = {
    operation: "create",
    kind,
    resource: kind.resource,
    object,
    options,
    relyingOn: [],
  };
  for (const key of ["selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"] as const)
    object.metadata[key] = undefined;
  kind.setDefaults?.(object);
  if (!hasManagedFields) fieldManagerFor(kind).recordUpdate(object, undefined, managerName(options));
  await admit(services.admission, "mutate", attempt);

  const { metadata } = object;
  metadata.uid = randomUUID();
  if (kind.desiredState) metadata.generation = 1;
  metadata.creationTimestamp = timestamp();
  if (kind.status && !kind.status.keptOnCreate) Object.assign(object, { status: emptyStatus(kind) });
  kind.prepareCreate?.(object);
  kind.allocate?.(object, undefined, services.allocation);

  validateObject(kind, object, undefined, (root) => {
    kind.validate?.(object, root);
    kind.validateCreate?.(object, root);
  });
  await admit(services.admission, "validate", attempt);
  for (const warning of warningsFor(kind, object)) options.warnings.add(warning);
  return { op: "put", object: toStored(kind, object), relyingOn: attempt.relyingOn };
}

function emptyStatus({ resource, custom }: Kind): object | undefined {
  return custom
    ? undefined
    : normalize(structNamed(structOf(resource).fields.status?.type ?? ""), null).object;
}
