import { methodNotAllowed, noSuchRoute } from "../rest/errors";
import type { Endpoint, Handler, Verb } from "../rest/request";
import type { ResourceUrl } from "./resource-url";

const routeKey = (group: string, version: string, plural: string, subresource = "") =>
  `${group}/${version}/${plural}/${subresource}`;

/** Finds the handler of a resource URL with one look-up, however many kinds there are. */
export class Router {
  private readonly routes: ReadonlyMap<string, Endpoint>;

  /** `others` serves the resources that are not among the endpoints. */
  constructor(
    endpoints: readonly Endpoint[],
    private readonly others?: (url: ResourceUrl, verb: Verb | undefined) => Handler,
  ) {
    this.routes = new Map(
      endpoints.map((endpoint) => {
        const { group, version, plural } = endpoint.resource;
        return [routeKey(group, version, plural, endpoint.subresource), endpoint];
      }),
    );
  }

  /** Whether it names one of the endpoints. */
  has({ group, version, plural, subresource }: ResourceUrl): boolean {
    return this.routes.has(routeKey(group, version, plural, subresource));
  }

  /** Throws 404 or 405 where there is none. */
  handlerFor(url: ResourceUrl, verb: Verb | undefined): Handler {
    const { group, version, plural, subresource, namespace, name } = url;
    const endpoint = this.routes.get(routeKey(group, version, plural, subresource));
    if (!endpoint && this.others && group.includes(".")) return this.others(url, verb);
    if (!endpoint) throw noSuchRoute();
    const acrossNamespaces = endpoint.resource.namespaced && !namespace;
    if ((namespace && !endpoint.resource.namespaced) || (acrossNamespaces && name)) throw noSuchRoute();

    const handler = verb && endpoint.handlers[verb];
    const takesName = verb === "update" || verb === "patch" || subresource !== undefined;
    const fitsUrl = verb === "create" || takesName ? takesName === (name !== "") : true;
    if (!handler || !fitsUrl || (acrossNamespaces && verb !== "list" && verb !== "watch"))
      throw methodNotAllowed();
    const { deprecation } = endpoint;
    if (!deprecation) return handler;
    return (request) => {
      request.warnings.add(deprecation);
      return handler(request);
    };
  }
}
