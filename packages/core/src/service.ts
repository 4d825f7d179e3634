import { keyOf } from "./api/object";
import type { Endpoint, EndpointSlice, Pod, Service, ServicePort } from "./api/types.generated";
import { isSidecar } from "./pod";

/** On an EndpointSlice: the name of its Service. */
export const SERVICE_NAME_LABEL = "kubernetes.io/service-name";

/** One address and port behind a port of a Service. */
export interface ServiceBackend {
  readonly address: string;
  readonly port: number;
  readonly nodeName?: string;
  /** It wants new connections. */
  readonly ready: boolean;
  /** It answers, though it may be on its way out. */
  readonly serving: boolean;
  readonly terminating: boolean;
}

/** `namespace/name` of a slice's Service. It suits `ObjectCache.index`. */
export function serviceKeyOf({ metadata }: EndpointSlice): string | undefined {
  const name = metadata.labels?.[SERVICE_NAME_LABEL];
  return name ? keyOf({ namespace: metadata.namespace, name }) : undefined;
}

/** Undefined for a headless Service and for an ExternalName. */
export function clusterIpOf({ spec }: Service): string | undefined {
  return spec.clusterIP && spec.clusterIP !== "None" ? spec.clusterIP : undefined;
}

/**
 * The IPv4 backends of one of a Service's ports, in a stable order. Slices of other Services are passed over.
 * An endpoint that is moving between slices is in both for a moment, and counts once, in its better state.
 */
export function serviceBackends(
  service: Service,
  slices: readonly EndpointSlice[],
  { name = "", protocol = "TCP" }: Pick<ServicePort, "name" | "protocol">,
): ServiceBackend[] {
  const backends = new Map<string, ServiceBackend>();
  for (const slice of slices) {
    if (slice.addressType !== "IPv4" || serviceKeyOf(slice) !== keyOf(service.metadata)) continue;
    const port = slice.ports?.find(
      (each) => (each.name ?? "") === name && (each.protocol ?? "TCP") === protocol,
    )?.port;
    if (!port) continue;
    // Kubernetes sends null for a slice without endpoints.
    for (const endpoint of (slice.endpoints as Endpoint[] | null) ?? []) {
      const backend = backendOf(endpoint, port);
      if (!backend) continue;
      const key = `${backend.address}:${port}`;
      const known = backends.get(key);
      if (!known || fitness(backend) > fitness(known)) backends.set(key, backend);
    }
  }
  return [...backends].sort(([left], [right]) => (left < right ? -1 : 1)).map(([, backend]) => backend);
}

/** An endpoint's addresses are interchangeable, so the first stands for all. */
function backendOf(
  { addresses: [address], nodeName, conditions = {} }: Endpoint,
  port: number,
): ServiceBackend | undefined {
  const { ready = true, serving = ready, terminating = false } = conditions;
  return address ? { address, port, nodeName, ready, serving, terminating } : undefined;
}

function fitness({ ready, serving }: ServiceBackend): number {
  return 2 * Number(ready) + Number(serving);
}

/** Undefined if the pod has no port of that name. */
export function targetPortOf(
  { port, targetPort = port, protocol = "TCP" }: ServicePort,
  { spec }: Pod,
): number | undefined {
  if (typeof targetPort === "number") return targetPort;
  return [...spec.containers, ...(spec.initContainers?.filter(isSidecar) ?? [])]
    .flatMap(({ ports = [] }) => ports)
    .find((each) => each.name === targetPort && (each.protocol ?? "TCP") === protocol)?.containerPort;
}
