import { apiVersionOf } from "@reddwarf/core";
import type { Remote } from "../aggregation/remote";
import type { Endpoint } from "../rest/request";

const AGGREGATED_VERSION = "apidiscovery.k8s.io/v2";

const verbsOf = ({ handlers }: Endpoint) => Object.keys(handlers).sort();
const singularOf = ({ resource, custom }: Endpoint) => custom?.singular ?? resource.kind.toLowerCase();
const distinct = (values: readonly string[]) => [...new Set(values)];

/** The documents that tell clients which kinds there are. A group's first version is its preferred one. */
export class Discovery {
  constructor(
    private readonly endpoints: readonly Endpoint[],
    private readonly remotes: () => readonly Remote[] = () => [],
  ) {}

  /** Where the documents are. */
  paths(): string[] {
    const withVersions = (path: string, group: string) => [
      path,
      ...this.versionsOf(group).map((version) => `${path}/${version}`),
    ];
    const named = this.namedGroups().flatMap((group) => withVersions(`/apis/${group}`, group));
    return [...withVersions("/api", ""), "/apis", ...named];
  }

  coreVersions(serverAddress: string): object {
    return {
      kind: "APIVersions",
      versions: this.versionsOf(""),
      serverAddressByClientCIDRs: [{ clientCIDR: "0.0.0.0/0", serverAddress }],
    };
  }

  groupList(): object {
    return {
      kind: "APIGroupList",
      apiVersion: "v1",
      groups: this.namedGroups().map((name) => this.describeGroup(name)),
    };
  }

  group(name: string): object | undefined {
    return this.namedGroups().includes(name)
      ? { kind: "APIGroup", apiVersion: "v1", ...this.describeGroup(name) }
      : undefined;
  }

  resourceList(group: string, version: string): object | undefined {
    const resources = this.endpointsOf(group, version).map((endpoint) => {
      const { resource, subresource, body = resource, shortNames, categories } = endpoint;
      const isForeign = body.group !== group || body.version !== version;
      return {
        name: subresource ? `${resource.plural}/${subresource}` : resource.plural,
        singularName: subresource ? "" : singularOf(endpoint),
        namespaced: resource.namespaced,
        ...(isForeign && { group: body.group, version: body.version }),
        kind: body.kind,
        verbs: verbsOf(endpoint),
        shortNames,
        categories,
      };
    });
    if (resources.length === 0) return undefined;
    return {
      kind: "APIResourceList",
      apiVersion: group ? "v1" : undefined,
      groupVersion: apiVersionOf({ group, version }),
      resources,
    };
  }

  /** All of the above in one answer, for the core group or for all others. */
  aggregated(scope: "core" | "named"): object {
    const items = (scope === "core" ? [""] : this.namedGroups()).map((group) => ({
      metadata: group ? { name: group } : {},
      versions: this.versionsOf(group).map((version) => {
        const remote = this.remotes().find((each) => each.group === group && each.version === version);
        const resources = remote ? remote.resources : this.aggregatedResources(group, version);
        return { version, resources, freshness: resources ? "Current" : "Stale" };
      }),
    }));
    return { kind: "APIGroupDiscoveryList", apiVersion: AGGREGATED_VERSION, metadata: {}, items };
  }

  private aggregatedResources(group: string, version: string): object[] {
    const endpoints = this.endpointsOf(group, version);
    const responseKind = ({ resource, body = resource }: Endpoint) => {
      const isForeign = body.group !== group || body.version !== version;
      return { group: isForeign ? body.group : "", version: isForeign ? body.version : "", kind: body.kind };
    };
    return endpoints
      .filter(({ subresource }) => !subresource)
      .map((endpoint) => {
        const { resource, shortNames, categories } = endpoint;
        const subresources = endpoints
          .filter((other) => other.subresource && other.resource === resource)
          .map((other) => ({
            subresource: other.subresource,
            responseKind: responseKind(other),
            verbs: verbsOf(other),
          }));
        return {
          resource: resource.plural,
          responseKind: responseKind(endpoint),
          scope: resource.namespaced ? "Namespaced" : "Cluster",
          singularResource: singularOf(endpoint),
          verbs: verbsOf(endpoint),
          shortNames,
          categories,
          subresources: subresources.length > 0 ? subresources : undefined,
        };
      });
  }

  private describeGroup(name: string): object {
    const versions = this.versionsOf(name).map((version) => ({
      groupVersion: `${name}/${version}`,
      version,
    }));
    return { name, versions, preferredVersion: versions[0] };
  }

  private namedGroups(): string[] {
    return distinct(this.groupVersions().map(({ group }) => group)).filter(Boolean);
  }

  private versionsOf(group: string): string[] {
    return distinct(
      this.groupVersions()
        .filter((each) => each.group === group)
        .map(({ version }) => version),
    );
  }

  private groupVersions(): { group: string; version: string }[] {
    return [...this.endpoints.map(({ resource }) => resource), ...this.remotes()];
  }

  private endpointsOf(group: string, version: string): Endpoint[] {
    const path = ({ resource, subresource = "" }: Endpoint) => `${resource.plural}/${subresource}`;
    return this.endpoints
      .filter(({ resource }) => resource.group === group && resource.version === version)
      .sort((a, b) => (path(a) < path(b) ? -1 : 1));
  }
}
