import { type Resource, StatusError } from "@reddwarf/core";
import type { User } from "./user";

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

/** What somebody wants to do. */
export type Access = ResourceAccess | PathAccess;

export function accessTo(
  verb: string,
  { group, plural }: Pick<Resource, "group" | "plural">,
  { namespace, name }: { namespace?: string; name?: string } = {},
): ResourceAccess {
  return { verb, group, resource: plural, namespace, name };
}

/** `pods`, or `pods/log`. */
export function resourcePathOf({ resource, subresource }: ResourceAccess): string {
  return subresource ? `${resource}/${subresource}` : resource;
}

export function describeAccess(access: Access): string {
  if ("path" in access) return `${access.verb} path "${access.path}"`;
  const { verb, group, namespace } = access;
  const where = namespace ? `in the namespace "${namespace}"` : "at the cluster scope";
  return `${verb} resource "${resourcePathOf(access)}" in API group "${group}" ${where}`;
}

export function refusal(user: User, access: Access): StatusError {
  const why = `forbidden: User "${user.username}" cannot ${describeAccess(access)}`;
  if ("path" in access) return new StatusError(403, "Forbidden", why, {});
  const { group, resource, name } = access;
  const subject = [group ? `${resource}.${group}` : resource, ...(name ? [`"${name}"`] : [])].join(" ");
  const details = { name, group: group || undefined, kind: resource };
  return new StatusError(403, "Forbidden", `${subject} is ${why}`, details);
}
