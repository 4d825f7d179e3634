import { apiVersionOf } from "@reddwarf/core";
import { BUILT_IN_KINDS } from "../packages/apiserver/src/kinds/built-in";
import { compare } from "./harness/cases";
import { useServers } from "./harness/servers";
import { get, only } from "./harness/steps";

const servers = useServers({ controllers: false });

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const VERSIONS = new Set([
  ...BUILT_IN_KINDS.map(({ resource }) => apiVersionOf(resource)),
  "authentication.k8s.io/v1",
  "authorization.k8s.io/v1",
]);

/** By name, since no client depends on their order. */
const served = (items, nameOf, describe) =>
  Object.fromEntries(items.map((item) => [nameOf(item), describe(item)]));

const plain = ({ resources, ...list }) => ({
  ...list,
  resources: served(
    resources,
    ({ name }) => name,
    (resource) => ({ ...resource, verbs: resource.verbs.toSorted(), storageVersionHash: undefined }),
  ),
});

const subresourcesOf = ({ resource, subresources = [] }) =>
  served(
    subresources,
    ({ subresource }) => `${resource}/${subresource}`,
    (it) => ({ ...it, verbs: it.verbs.toSorted() }),
  );
const versionOf = ({ resources, ...version }) => ({
  ...version,
  resources: served(
    resources,
    ({ resource }) => resource,
    (it) => ({ ...it, verbs: it.verbs.toSorted(), subresources: subresourcesOf(it) }),
  ),
});
const aggregated = ({ items }) =>
  served(
    items,
    ({ metadata }) => metadata.name ?? "core",
    ({ versions }) => versions.map(versionOf),
  );

compare(servers, "discovery", {
  "200 the core versions": only(["kind", "versions"], get("/api")),
  "200 the groups": only(
    ({ groups }) =>
      served(
        groups,
        ({ name }) => name,
        (group) => group,
      ),
    get("/apis"),
  ),
  "200 a group": get("/apis/autoscaling"),
  "200 a last slash": get("/apis/apps/"),
  "200 aggregated, the core": only(aggregated, get("/api", AGGREGATED)),
  "200 aggregated, the groups": only(aggregated, get("/apis", AGGREGATED)),
  ...Object.fromEntries(
    [...VERSIONS].map((version) => [
      `200 ${version}`,
      only(plain, get(version === "v1" ? "/api/v1" : `/apis/${version}`)),
    ]),
  ),
  "200 the paths of an OpenAPI document": only(
    ({ paths }) =>
      Object.keys(paths)
        .filter((path) => !/watch|\/$/.test(path))
        .sort(),
    get("/openapi/v3/apis/apps/v1"),
  ),
});
