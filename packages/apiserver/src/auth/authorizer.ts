import { StatusError } from "@reddwarf/core";
import { MASTERS_GROUP, type User } from "./user";

export interface ResourceAccess {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** Of a list or a watch. */
  readonly fieldSelector?: string;
}

export interface PathAccess {
  readonly verb: string;
  readonly path: string;
}

export type Access = ResourceAccess | PathAccess;

export interface Authorizer {
  allows(user: User, access: Access): boolean;
}

const PUBLIC_PATHS = ["/healthz", "/livez", "/readyz", "/version"];

export const mastersOnly: Authorizer = {
  allows: (user, access) =>
    user.groups.includes(MASTERS_GROUP) || ("path" in access && PUBLIC_PATHS.includes(access.path)),
};

/** Throws 403 unless the access is allowed. */
export function authorize(authorizer: Authorizer, user: User, access: Access): void {
  if (authorizer.allows(user, access)) return;
  const refusal = `User "${user.username}" cannot ${access.verb}`;
  if ("path" in access)
    throw new StatusError(403, "Forbidden", `forbidden: ${refusal} path "${access.path}"`, {});
  const { group, resource, subresource, namespace, name } = access;
  const subject = [group ? `${resource}.${group}` : resource, ...(name ? [`"${name}"`] : [])].join(" ");
  const what = `resource "${subresource ? `${resource}/${subresource}` : resource}" in API group "${group}"`;
  const where = namespace ? `in the namespace "${namespace}"` : "at the cluster scope";
  const details = { name, group: group || undefined, kind: resource };
  throw new StatusError(403, "Forbidden", `${subject} is forbidden: ${refusal} ${what} ${where}`, details);
}
