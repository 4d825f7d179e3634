// The scheduler runs on a host, which need not resolve a Service's name or route its address.
import { randomInt } from "node:crypto";
import type { RequestOptions } from "node:https";
import { urlToHttpOptions } from "node:url";
import type { WatchSet } from "@reddwarf/client";
import { EndpointSlices, keyOf, SERVICE_NAME_LABEL, serviceBackends, Services } from "@reddwarf/core";

/** Where to connect for the next request. */
export type Destination = () => Promise<Pick<RequestOptions, "hostname" | "port" | "servername">>;

const SERVICE_HOST = /^([a-z0-9-]+)\.([a-z0-9-]+)\.svc(\.cluster\.local)?\.?$/;

export function destinationOf(url: URL, watchSet: Pick<WatchSet, "watch">): Destination {
  const [, name, namespace] = SERVICE_HOST.exec(url.hostname) ?? [];
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  if (!name) return () => Promise.resolve({ hostname: urlToHttpOptions(url).hostname, port });

  const key = keyOf({ namespace, name });
  const services = watchSet.watch(Services, { namespace, fieldSelector: `metadata.name=${name}` });
  const slices = watchSet.watch(EndpointSlices, {
    namespace,
    labelSelector: `${SERVICE_NAME_LABEL}=${name}`,
  });
  const servername = url.hostname.replace(/\.$/, "");
  return async () => {
    await Promise.all([services.synced, slices.synced]);
    const service = services.cache.get(key);
    if (!service) throw new Error(`there is no Service ${key}`);
    const { type, externalName, ports } = service.spec;
    if (type === "ExternalName") return { hostname: externalName, port, servername };
    const servicePort = ports?.find((each) => each.port === port && each.protocol === "TCP");
    if (!servicePort) throw new Error(`the Service ${key} has no TCP port ${port}`);
    const ready = serviceBackends(service, [...slices.cache.list()], servicePort).filter(
      ({ ready }) => ready,
    );
    const backend = ready[randomInt(ready.length || 1)];
    if (!backend) throw new Error(`the Service ${key} has no ready endpoint`);
    return { hostname: backend.address, port: backend.port, servername };
  };
}
