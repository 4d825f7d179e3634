import {
  type Draft,
  type ApiObject,
  isAlreadyExists,
  Namespaces,
  NODE_LEASE_NAMESPACE,
  type Resource,
} from "@reddwarf/core";
import { API_SERVER } from "../auth/user";
import type { Kind } from "../kinds/kind";
import { keyFor } from "../kinds/storage";
import { createObject } from "../rest/create";
import { decodeObject } from "../rest/decode";
import type { WriteOptions } from "../rest/options";
import type { Services } from "../rest/services";

const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", NODE_LEASE_NAMESPACE];

/** For what the API server writes on its own account. */
export function ownWriteOptions(): WriteOptions {
  return {
    user: API_SERVER,
    userAgent: "reddwarf-apiserver",
    warnings: new Set(),
    dryRun: false,
    fieldValidation: "Strict",
    fieldManager: undefined,
  };
}

/** Creates the objects that every cluster has, where they are missing. Several servers may do so at once. */
export async function seed(services: Services, kinds: readonly Kind[]): Promise<void> {
  async function ensure<T extends ApiObject>(
    resource: Resource<T>,
    draft: Draft<T> & { metadata: { name: string } },
  ): Promise<void> {
    const kind = kinds.find((candidate) => candidate.resource === resource) as Kind<T>;
    if (services.store.get(keyFor(kind, draft.metadata))) return;
    const options = ownWriteOptions();
    const object = decodeObject(resource, { value: draft as never, duplicateFields: [] }, options);
    await createObject(services, kind, object, options).catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
    });
  }

  await Promise.all(SYSTEM_NAMESPACES.map((name) => ensure(Namespaces, { metadata: { name } })));
}
