import type { PolicyRule } from "@reddwarf/core";
import type { Store } from "../store/store";
import { type Access, refusal } from "./access";
import { NodeAuthorizer } from "./node-authorizer";
import { Rbac } from "./rbac/rbac";
import { MASTERS_GROUP, nodeNameOf, type User } from "./user";

/** Decides from this server's cache, without I/O. Rights only add up: nothing denies. */
export class Authorizer {
  private readonly rbac: Rbac;
  private readonly nodes: NodeAuthorizer;

  constructor(store: Store) {
    this.rbac = new Rbac(store);
    this.nodes = new NodeAuthorizer(store);
  }

  allows(user: User, access: Access): boolean {
    return this.reasonToAllow(user, access) !== undefined;
  }

  /** Undefined if there is none, and empty for the rights that are built in. */
  reasonToAllow(user: User, access: Access): string | undefined {
    if (user.groups.includes(MASTERS_GROUP)) return "";
    const node = nodeNameOf(user);
    return node && this.nodes.allows(node, access) ? "" : this.rbac.reasonToAllow(user, access);
  }

  /** All that RBAC gives a user in a namespace, or without one in the whole cluster. */
  rulesOf(user: User, namespace: string | undefined): PolicyRule[] {
    return this.rbac.rulesOf(user, namespace);
  }
}

/** Throws 403 unless the access is allowed. */
export function authorize(authorizer: Authorizer, user: User, access: Access): void {
  if (!authorizer.allows(user, access)) throw refusal(user, access);
}
