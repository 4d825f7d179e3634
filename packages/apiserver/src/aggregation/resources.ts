import { type APIResource, type APIResourceList, type JsonObject } from "@reddwarf/core";
import { normalize } from "../schema/normalize";
import { structNamed } from "../schema/table";

/** From a server's APIResourceList to the form of aggregated discovery. A field of a wrong type throws, and so never reaches a client. */
export function aggregatedResources(document: JsonObject, own: { group: string; version: string }): object[] {
  const { resources } = normalize(structNamed("APIResourceList"), document)
    .object as Partial<APIResourceList>;
  const kindOf = ({ group = own.group, version = own.version, kind }: APIResource) => ({
    group,
    version,
    kind,
  });
  const byPlural = new Map<string, { subresources?: object[] }>();
  for (const each of resources ?? []) {
    const { name, namespaced, singularName, shortNames, categories } = each;
    const [resource = "", subresource] = name.split("/");
    const described = { responseKind: kindOf(each), verbs: (each.verbs as string[] | null) ?? [] };
    // A subresource may come before its resource, or without one.
    const blank = { resource, scope: namespaced ? "Namespaced" : "Cluster", singularResource: "", verbs: [] };
    const entry = byPlural.get(resource) ?? { ...blank, subresources: undefined };
    if (subresource) (entry.subresources ??= []).push({ subresource, ...described });
    else Object.assign(entry, described, { singularResource: singularName, shortNames, categories });
    byPlural.set(resource, entry);
  }
  return [...byPlural.values()];
}
