import type { IncomingMessage } from "node:http";
import { unescape } from "node:querystring";
import { ServiceAccounts } from "@reddwarf/core";
import { badRequest } from "../rest/errors";
import { type Access, accessTo } from "./access";
import { authenticated, serviceAccountNamed, serviceAccountUser, type User } from "./user";

const PREFIX = "impersonate-";
const EXTRA_PREFIX = `${PREFIX}extra-`;
const AUTHENTICATION = "authentication.k8s.io";

export interface Impersonation {
  readonly user: User;
  /** What the real caller must be allowed. */
  readonly needs: readonly Access[];
}

/** Whom a request's Impersonate-* headers name, if it has any. */
export function impersonationIn(request: IncomingMessage): Impersonation | undefined {
  if (!Object.keys(request.headers).some((name) => name.startsWith(PREFIX))) return undefined;
  const headers = request.headersDistinct;
  const [username] = headers[`${PREFIX}user`] ?? [];
  if (!username)
    throw badRequest("impersonating a group, a uid or an extra needs an Impersonate-User header too");
  const uid = headers[`${PREFIX}uid`]?.[0] || undefined;
  const groups = headers[`${PREFIX}group`] ?? [];
  const extras = Object.entries(headers)
    .filter(([name]) => name.startsWith(EXTRA_PREFIX))
    .map(([name, values = []]) => [unescape(name.slice(EXTRA_PREFIX.length)), values] as const);

  const account = serviceAccountNamed(username);
  const need = (group: string, plural: string, name: string) =>
    accessTo("impersonate", { group, plural }, { name });
  const needs = [
    account ? accessTo("impersonate", ServiceAccounts, account) : need("", "users", username),
    ...groups.map((name) => need("", "groups", name)),
    ...(uid ? [need(AUTHENTICATION, "uids", uid)] : []),
    ...extras.flatMap(([subresource, values]) =>
      values.map((value) => ({ ...need(AUTHENTICATION, "userextras", value), subresource })),
    ),
  ];
  const user = authenticated({
    username,
    uid,
    groups: account && groups.length === 0 ? serviceAccountUser(account).groups : groups,
    extra: extras.length > 0 ? Object.fromEntries(extras) : undefined,
  });
  return { user, needs };
}
