import { randomInt } from "node:crypto";
import type { RequestOptions } from "node:https";
import { urlToHttpOptions } from "node:url";
import {
  type EndpointSlice,
  EndpointSlices,
  qualifiedName,
  SERVICE_NAME_LABEL,
  serviceBackends,
  Services,
} from "@reddwarf/core";
import { lookUp } from "../kinds/storage";
import type { Store } from "../store/store";

export const DEFAULT_PORT = 443;

/** Where a webhook or an aggregated API server is, and whom to trust for it. */
export interface ClientConfig {
  readonly url?: string;
  readonly service?: ServiceReference;
  /** In base64. Without it, the host's authorities are trusted. */
  readonly caBundle?: string;
}

export interface ServiceReference {
  readonly namespace?: string;
  readonly name?: string;
  readonly port?: number;
  readonly path?: string;
}

export type Destination = Omit<RequestOptions, "headers"> & { headers: Record<string, string | string[]> };

/** A Service that leads nowhere. */
export class Unreachable extends Error {
  constructor(
    readonly reason: "ServiceNotFound" | "ServicePortError" | "MissingEndpoints",
    message: string,
  ) {
    super(message);
  }
}

const hostOf = ({ name = "", namespace = "" }: ServiceReference) => `${name}.${namespace}.svc`;

export function urlOf({ url = "", service }: ClientConfig): string {
  return service ? `https://${hostOf(service)}:${service.port ?? DEFAULT_PORT}${service.path ?? "/"}` : url;
}

/** Reads the cache, and so may lead to another of a Service's endpoints each time. */
export function destinationOf(store: Store, config: ClientConfig): Destination {
  const { service, caBundle } = config;
  const url = new URL(urlOf(config));
  const { hostname, port } = service ? endpointOf(store, service) : urlToHttpOptions(url);
  return {
    hostname,
    port,
    path: url.pathname,
    headers: { host: url.host },
    ...(service && { servername: hostOf(service) }),
    ...(caBundle && { ca: Buffer.from(caBundle, "base64").toString() }),
  };
}

/** The API server runs on a host, which need not route Service addresses, so it goes straight to a pod. */
function endpointOf(store: Store, reference: ServiceReference): { hostname: string; port: number } {
  const { namespace = "", name = "", port = DEFAULT_PORT } = reference;
  const service = lookUp(store, Services, { namespace, name });
  const shown = `service "${name}" in "${namespace}"`;
  if (!service) throw new Unreachable("ServiceNotFound", `${shown} not found`);
  const { type, externalName = "", ports } = service.spec;
  if (type === "ExternalName") return { hostname: externalName, port };

  const servicePort = ports?.find((each) => each.port === port && each.protocol === "TCP");
  if (!servicePort) throw new Unreachable("ServicePortError", `${shown} has no TCP port ${port}`);
  const slices = store
    .select(qualifiedName(EndpointSlices), { namespace })
    .filter(({ labels }) => labels?.[SERVICE_NAME_LABEL] === name)
    .map(({ shared }) => shared as EndpointSlice);
  const ready = serviceBackends(service, slices, servicePort).filter(({ ready }) => ready);
  const backend = ready[randomInt(ready.length || 1)];
  if (!backend) throw new Unreachable("MissingEndpoints", `no endpoints available for ${shown}`);
  return { hostname: backend.address, port: backend.port };
}
