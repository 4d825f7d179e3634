import type { Pod, Service } from "@reddwarf/core";

/** The variables that name the API server's Service, and those of the pod's namespace unless it declines them. */
export function serviceVariables({ metadata, spec }: Pod, services: readonly Service[]): Map<string, string> {
  const isApi = ({ metadata: { namespace, name } }: Service) =>
    namespace === "default" && name === "kubernetes";
  const isLinked = (service: Service) =>
    spec.enableServiceLinks !== false && service.metadata.namespace === metadata.namespace;
  // By name, since a Service called kubernetes in the pod's own namespace takes the other's place.
  const byName = new Map(
    [...services.filter(isApi), ...services.filter(isLinked)]
      .filter(({ spec: { clusterIP } }) => clusterIP && clusterIP !== "None")
      .map((service) => [service.metadata.name, service]),
  );
  return new Map([...byName.values()].flatMap(variablesOf));
}

function variablesOf({ metadata, spec: { clusterIP: ip = "", ports = [] } }: Service): [string, string][] {
  const shout = (name: string) => name.toUpperCase().replaceAll("-", "_");
  const prefix = shout(metadata.name);
  const variables: [string, string][] = [[`${prefix}_SERVICE_HOST`, ip]];
  const add = (suffix: string, value: string | number) =>
    variables.push([`${prefix}_${suffix}`, String(value)]);
  for (const [index, { name, port, protocol = "TCP" }] of ports.entries()) {
    const url = `${protocol.toLowerCase()}://${ip.includes(":") ? `[${ip}]` : ip}:${port}`;
    if (index === 0) add("SERVICE_PORT", port);
    if (name) add(`SERVICE_PORT_${shout(name)}`, port);
    // The rest are the names of Docker's links.
    if (index === 0) add("PORT", url);
    const link = `PORT_${port}_${protocol}`;
    add(link, url);
    add(`${link}_PROTO`, protocol.toLowerCase());
    add(`${link}_PORT`, port);
    add(`${link}_ADDR`, ip);
  }
  return variables;
}
