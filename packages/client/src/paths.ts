import { apiVersionOf, type Resource } from "@reddwarf/core";

/** Narrows a list or a watch. */
export interface Scope {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Target {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

export function groupVersionPath(resource: Resource<unknown>): string {
  return `/${resource.group ? "apis" : "api"}/${apiVersionOf(resource)}`;
}

export function resourcePath(
  resource: Resource<unknown>,
  { namespace, name, subresource }: Target = {},
  query: Query = {},
): string {
  let path = groupVersionPath(resource);
  if (resource.namespaced && namespace) path += `/namespaces/${segment(namespace)}`;
  path += `/${resource.plural}`;
  if (name !== undefined) path += `/${segment(name)}`;
  if (subresource) path += `/${subresource}`;
  return withQuery(path, query);
}

export function withQuery(base: string, query: Query): string {
  let [path, separator] = [base, "?"];
  for (const [key, value] of Object.entries(query)) {
    if (value === undefined || value === "") continue;
    path += `${separator}${key}=${encodeURIComponent(value)}`;
    separator = "&";
  }
  return path;
}

function segment(name: string): string {
  // These would address the collection or its parent, where a delete means something else.
  if (name === "" || name === "." || name === "..") throw new TypeError(`"${name}" is not an object's name`);
  return encodeURIComponent(name);
}
