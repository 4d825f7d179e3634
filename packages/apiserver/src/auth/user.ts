import { NODE_USER_PREFIX, NODES_GROUP, type ObjectRef, type UserInfo } from "@reddwarf/core";
import type { Claims } from "./tokens/token-key";

export interface User {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, string[]>>;
}

/** What credentials depend on, as data with no secret in it, so that a session can end when they do. */
export interface Terms {
  readonly expiresAtMs?: number;
  /** Of a ServiceAccount's token. */
  readonly claims?: Claims;
  /** The digest of a static token together with its user. */
  readonly staticToken?: string;
}

/** Credentials that were found good. */
export interface Login {
  readonly user: User;
  /** Without them, no session can be derived. */
  readonly terms?: Terms;
  /** Replaces the User-Agent in the record of a write. */
  readonly client?: string;
  /** False once they have expired or been revoked. */
  holds(): boolean;
}

/** Its members may do anything, whatever RBAC says. */
export const MASTERS_GROUP = "system:masters";
export const AUTHENTICATED_GROUP = "system:authenticated";
export const UNAUTHENTICATED_GROUP = "system:unauthenticated";
export const SERVICE_ACCOUNTS_GROUP = "system:serviceaccounts";
/** Its members may obtain a node's certificate. */
export const BOOTSTRAPPERS_GROUP = "system:bootstrappers";

export const ANONYMOUS: User = { username: "system:anonymous", groups: [UNAUTHENTICATED_GROUP] };
/** The author of what the API server writes on its own account. */
export const API_SERVER: User = { username: "system:apiserver", groups: [MASTERS_GROUP] };
export const SCHEDULER: User = { username: "system:reddwarf-scheduler", groups: [] };
export const CONTROLLER: User = { username: "system:reddwarf-controller", groups: [] };
export const NEW_AGENT: User = { username: "system:bootstrap:agent", groups: [BOOTSTRAPPERS_GROUP] };

/** Adds the group of all who are known, unless the user already says which side it is on. */
export function authenticated(user: User): User {
  const { username, groups } = user;
  if (groups.includes(AUTHENTICATED_GROUP) || groups.includes(UNAUTHENTICATED_GROUP)) return user;
  const group = username === ANONYMOUS.username ? UNAUTHENTICATED_GROUP : AUTHENTICATED_GROUP;
  return { ...user, groups: [...groups, group] };
}

export function serviceAccountUser({ namespace = "", name }: ObjectRef): User {
  return {
    username: `system:serviceaccount:${namespace}:${name}`,
    groups: [SERVICE_ACCOUNTS_GROUP, `${SERVICE_ACCOUNTS_GROUP}:${namespace}`],
  };
}

export function serviceAccountNamed(username: string): ObjectRef | undefined {
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(username) ?? [];
  return name ? { namespace, name } : undefined;
}

/** The node that a user is, if it is one. */
export function nodeNameOf({ username, groups }: User): string | undefined {
  const isNode = username.startsWith(NODE_USER_PREFIX) && groups.includes(NODES_GROUP);
  return (isNode && username.slice(NODE_USER_PREFIX.length)) || undefined;
}

export function userInfoOf({ username, uid, groups, extra }: User): UserInfo {
  return { username, uid, groups: [...groups], extra };
}
