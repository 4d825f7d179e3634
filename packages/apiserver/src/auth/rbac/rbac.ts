import {
  ClusterRoleBindings,
  ClusterRoles,
  type PolicyRule,
  qualifiedName,
  type Resource,
  type RoleBinding,
  RoleBindings,
  type RoleRef,
  Roles,
} from "@reddwarf/core";
import { lookUp, lookUpAll } from "../../kinds/storage";
import type { Store } from "../../store/store";
import type { Access } from "../access";
import { serviceAccountUser, type User } from "../user";
import { ruleAllows } from "./rules";

/** One binding, as one of its subjects has it. */
interface Grant {
  readonly roleRef: RoleRef;
  readonly namespace: string | undefined;
  readonly reason: string;
}

interface Grants {
  readonly byUser: Map<string, Grant[]>;
  readonly byGroup: Map<string, Grant[]>;
}

/** Finds a user's bindings by look-up, however many there are. Roles are read from the cache as they are now. */
export class Rbac {
  private readonly clusterBindings: BindingIndex;
  private readonly namespaceBindings: BindingIndex;

  constructor(private readonly store: Store) {
    this.clusterBindings = new BindingIndex(store, ClusterRoleBindings);
    this.namespaceBindings = new BindingIndex(store, RoleBindings);
  }

  reasonToAllow(user: User, access: Access): string | undefined {
    const allows = (grant: Grant) => this.rulesIn(grant).some((rule) => ruleAllows(rule, access));
    return this.grantsTo(user, "path" in access ? undefined : access.namespace).find(allows)?.reason;
  }

  rulesOf(user: User, namespace: string | undefined): PolicyRule[] {
    return this.grantsTo(user, namespace).flatMap((grant) => this.rulesIn(grant));
  }

  private grantsTo({ username, groups }: User, namespace: string | undefined): Grant[] {
    const found: Grant[] = [];
    for (const grants of [
      this.clusterBindings.within(),
      namespace && this.namespaceBindings.within(namespace),
    ]) {
      if (!grants) continue;
      for (const grant of grants.byUser.get(username) ?? []) found.push(grant);
      for (const group of groups) for (const grant of grants.byGroup.get(group) ?? []) found.push(grant);
    }
    return found;
  }

  private rulesIn({ roleRef, namespace }: Grant): readonly PolicyRule[] {
    return roleOf(this.store, roleRef, namespace)?.rules ?? [];
  }
}

/** The role that a binding in `namespace` refers to. */
export function roleOf(
  store: Store,
  { kind, name }: RoleRef,
  namespace: string | undefined,
): { rules?: PolicyRule[] } | undefined {
  return kind === Roles.kind
    ? lookUp(store, Roles, { namespace, name })
    : lookUp(store, ClusterRoles, { name });
}

/** Bindings by subject. Any change drops the index, and each namespace's part is made again when it is next needed. */
class BindingIndex {
  private readonly collection: string;
  private readonly namespaces = new Map<string | undefined, Grants>();
  private revision = 0;

  constructor(
    private readonly store: Store,
    private readonly resource: Resource<RoleBinding>,
  ) {
    this.collection = qualifiedName(resource);
  }

  within(namespace?: string): Grants | undefined {
    const revision = this.store.revisionOf(this.collection);
    if (revision !== this.revision) this.namespaces.clear();
    this.revision = revision;
    if (!this.namespaces.has(namespace)) {
      const bindings = lookUpAll(this.store, this.resource, { namespace });
      // Callers can name any namespace, so one without bindings must not take memory.
      if (bindings.length > 0) this.namespaces.set(namespace, this.index(bindings));
    }
    return this.namespaces.get(namespace);
  }

  private index(bindings: readonly RoleBinding[]): Grants {
    const grants: Grants = { byUser: new Map(), byGroup: new Map() };
    for (const { metadata, roleRef, subjects = [] } of bindings) {
      const { namespace } = metadata;
      const how = `${this.resource.kind} "${label(metadata.name, namespace)}" of ${roleRef.kind} "${roleRef.name}"`;
      for (const { kind, name, namespace: home = namespace } of subjects) {
        const isAccount = kind === "ServiceAccount";
        const reason = `RBAC: allowed by ${how} to ${kind} "${label(name, isAccount ? home : undefined)}"`;
        const key = isAccount ? serviceAccountUser({ namespace: home, name }).username : name;
        const subjectsOfKind = kind === "Group" ? grants.byGroup : grants.byUser;
        const own = subjectsOfKind.get(key) ?? [];
        own.push({ roleRef, namespace, reason });
        subjectsOfKind.set(key, own);
      }
    }
    return grants;
  }
}

const label = (name: string, namespace: string | undefined) => (namespace ? `${name}/${namespace}` : name);
