import { type Client, ignoreNotFound } from "@reddwarf/client";
import { checkDnsSubdomain, type Resource } from "@reddwarf/core";

interface Group {
  readonly preferredVersion?: { readonly version: string };
}

interface ResourceList {
  readonly resources?: readonly { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
}

/** Looks up a qualified name such as `deployments.apps`. Only a kind that can be watched is found. */
export async function findNamespacedResource(
  { transport }: Client,
  qualified: string,
): Promise<Resource | undefined> {
  // It is a user's text, and goes into a path.
  if (checkDnsSubdomain(qualified)) return undefined;
  const [plural = "", ...groupParts] = qualified.split(".");
  const group = groupParts.join(".");
  const get = async <T>(path: string) =>
    (await transport.request("GET", path).catch(ignoreNotFound)) as T | undefined;

  const version = group ? (await get<Group>(`/apis/${group}`))?.preferredVersion?.version : "v1";
  if (!version) return undefined;
  const list = await get<ResourceList>(group ? `/apis/${group}/${version}` : `/api/${version}`);
  const found = list?.resources?.find(({ name }) => name === plural);
  if (!found?.namespaced || !found.verbs.includes("watch")) return undefined;
  return { group, version, kind: found.kind, plural, namespaced: true };
}
