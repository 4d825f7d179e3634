import { Namespaces, type Pod, Pods } from "@reddwarf/core";
import { finalizePart, namespaceKind } from "../kinds/core/namespace";
import type { Kind } from "../kinds/kind";
import { POD_PARTS } from "../kinds/pod/subresources";
import type { AgentConnector } from "./agent-connector";
import { componentStatusEndpoint } from "./component-statuses";
import { Lister } from "./list";
import { collectionHandlers, partHandlers } from "./object-handlers";
import type { Endpoint } from "./request";
import type { Services } from "./services";
import { bindingEndpoints } from "./subresources/binding";
import { evictionEndpoint } from "./subresources/eviction";
import { logEndpoint } from "./subresources/log";
import { scaleEndpoint } from "./subresources/scale";
import { sessionEndpoints } from "./subresources/sessions";
import { mainPart, statusPart } from "./update";
import { usageEndpoints } from "./usage-metrics";

/** Everything that is served under /api and /apis. */
export function allEndpoints(services: Services, kinds: readonly Kind[], agents: AgentConnector): Endpoint[] {
  const lister = new Lister(services.store);
  const podKind = kinds.find(({ resource }) => resource === Pods) as Kind<Pod>;
  return [
    ...kinds.flatMap((kind) => endpointsOf(services, lister, kind)),
    {
      resource: Namespaces,
      subresource: "finalize",
      handlers: { update: partHandlers(services, namespaceKind, finalizePart).update },
    },
    ...POD_PARTS.map((part) => ({
      resource: Pods,
      subresource: part.subresource,
      handlers: partHandlers(services, podKind, part),
    })),
    ...bindingEndpoints(services, podKind),
    evictionEndpoint(services, podKind),
    logEndpoint(services, podKind, agents),
    ...sessionEndpoints(services, podKind, agents),
    ...usageEndpoints(services, kinds, agents),
    componentStatusEndpoint(services.store),
  ];
}

export function endpointsOf(services: Services, lister: Lister, kind: Kind): Endpoint[] {
  const { resource, shortNames, categories, deprecation, custom } = kind;
  const handlers = {
    ...collectionHandlers(services, lister, kind),
    ...partHandlers(services, kind, mainPart(kind)),
  };
  // One request must not be able to empty the cluster.
  if (resource === Namespaces) delete handlers.deletecollection;
  const endpoints: Endpoint[] = [{ resource, shortNames, categories, deprecation, custom, handlers }];
  if (kind.status)
    endpoints.push({
      resource,
      subresource: "status",
      deprecation: custom && deprecation,
      handlers: partHandlers(services, kind, statusPart(kind)),
    });
  if (kind.scaleSelector ?? custom?.scale) endpoints.push(scaleEndpoint(services, kind));
  return endpoints;
}
