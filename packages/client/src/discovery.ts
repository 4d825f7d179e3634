import { type Resource, StatusError } from "@reddwarf/core";
import type { Client } from "./client";
import { groupVersionPath } from "./paths";

export interface ServedResource extends Resource {
  readonly verbs: readonly string[];
  readonly shortNames?: readonly string[];
}

interface GroupList {
  items: {
    metadata?: { name?: string };
    /** The preferred one first. */
    versions?: {
      version: string;
      freshness?: string;
      resources?: {
        resource: string;
        responseKind?: { kind: string };
        scope: string;
        verbs?: string[];
        shortNames?: string[];
      }[];
    }[];
  }[];
}

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/** Every resource that the server has, each in its preferred version, and the groups that could not say. */
export async function discover({
  transport,
}: {
  transport: { read(path: string, accept: string): Promise<unknown> };
}): Promise<{ resources: ServedResource[]; staleGroups: string[] }> {
  const resources = new Map<string, ServedResource>();
  const staleGroups = new Set<string>();
  for (const path of ["/api", "/apis"]) {
    for (const { metadata, versions = [] } of ((await transport.read(path, AGGREGATED)) as GroupList).items) {
      const group = metadata?.name ?? "";
      for (const { version, freshness, resources: served = [] } of versions) {
        if (freshness === "Stale") staleGroups.add(group);
        for (const { resource: plural, responseKind, scope, verbs = [], shortNames } of served) {
          const key = `${group}/${plural}`;
          if (!responseKind || resources.has(key)) continue;
          resources.set(key, {
            group,
            version,
            plural,
            kind: responseKind.kind,
            namespaced: scope === "Namespaced",
            verbs,
            shortNames,
          });
        }
      }
    }
  }
  return { resources: [...resources.values()], staleGroups: [...staleGroups] };
}

/** Whether discovery shows this resource to the caller. Rejects if the server can't say now. */
export async function isServed({ transport }: Client, resource: Resource<unknown>): Promise<boolean> {
  try {
    const list = (await transport.request("GET", groupVersionPath(resource))) as {
      resources?: { name: string }[];
    };
    return list.resources?.some(({ name }) => name === resource.plural) ?? false;
  } catch (error) {
    if (error instanceof StatusError && [403, 404].includes(error.code)) return false;
    throw error;
  }
}
