import {
  type ApiObject,
  ClusterRoleBindings,
  ClusterRoles,
  Namespaces,
  PriorityClasses,
  RoleBindings,
  Roles,
  ServiceCIDRs,
  Services as ServicesResource,
  NODE_LEASE_NAMESPACE,
  type Resource,
  StorageClasses,
} from "@reddwarf/core";
import { READER_BINDING, READER_ROLE } from "../aggregation/authentication";
import {
  DEFAULT_BINDINGS,
  DEFAULT_ROLES,
  ELECTION_BINDING,
  ELECTION_ROLE,
  mendBinding,
  mendRole,
} from "../auth/rbac/defaults";
import { API_SERVER } from "../auth/user";
import { SYSTEM_PRIORITY_CLASSES } from "../kinds/scheduling/priority-class";
import type { Kind } from "../kinds/kind";
import { fromStored, keyFor } from "../kinds/storage";
import { planCreate } from "../rest/create";
import { decodeObject } from "../rest/decode";
import type { WriteOptions } from "../rest/options";
import { type Services, transact } from "../rest/services";
import { markSeeded, SEED_RECORD, storageClassToSeed } from "./default-storage";
import { apiService, defaultServiceCidr, mendServiceCidr, type Named } from "./service-network";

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
    skipsHooks: "all",
  };
}

/** Returns nothing for an object that is as it should be. */
type Mend<T> = (present: T) => T | undefined;

/** Creates an object, or mends the one that is there. */
export async function ensureObject<T extends ApiObject>(
  services: Services,
  kind: Kind<T>,
  draft: Named<T>,
  mend: Mend<T> = () => undefined,
): Promise<void> {
  const cached = services.store.get(keyFor(kind, draft.metadata));
  if (cached && !mend(fromStored(kind, cached))) return;
  const options = ownWriteOptions();
  await transact(services, kind, draft.metadata, options, (current) => {
    const mended = current && mend(fromStored(kind, current));
    if (current) return mended && { op: "put", object: mended };
    const object = decodeObject(kind.resource, { value: draft as never, duplicateFields: [] }, options);
    return planCreate(services, kind, object, options);
  });
}

/**
 * Creates the objects that every cluster has, and mends those that have lost a part. Most go into one commit.
 * Several servers may do so at once.
 */
export async function seed(services: Services, kinds: readonly Kind[], port: number): Promise<void> {
  function ensure<T extends ApiObject>(
    resource: Resource<T>,
    draft: Named<T>,
    mend?: Mend<T>,
  ): Promise<void> {
    const kind = kinds.find((candidate) => candidate.resource === resource) as Kind<T>;
    return ensureObject(services, kind, draft, mend);
  }

  const { serviceCidr } = services.allocation;
  const range = defaultServiceCidr(serviceCidr);
  const storageClass = storageClassToSeed(services.store);
  await Promise.all([
    ...SYSTEM_NAMESPACES.map((name) => ensure(Namespaces, { metadata: { name } })),
    ...DEFAULT_ROLES.map((role) => ensure(ClusterRoles, role, (present) => mendRole(present, role))),
    ...DEFAULT_BINDINGS.map((binding) =>
      ensure(ClusterRoleBindings, binding, (present) => mendBinding(present, binding)),
    ),
    ...Object.entries(SYSTEM_PRIORITY_CLASSES).map(([name, rest]) =>
      ensure(PriorityClasses, { metadata: { name }, ...rest }),
    ),
    ensure(ServiceCIDRs, range, (present) => mendServiceCidr(present, range)),
    storageClass && ensure(StorageClasses, storageClass),
  ]);
  // These need their namespaces.
  await Promise.all([
    ensure(ServicesResource, apiService(serviceCidr, port)),
    ensure(Roles, READER_ROLE),
    ensure(RoleBindings, READER_BINDING),
    ensure(Roles, ELECTION_ROLE),
    ensure(RoleBindings, ELECTION_BINDING),
    ensure(Namespaces, { metadata: SEED_RECORD }, markSeeded),
  ]);
}
