// The frontends that a Service or a pod asks for.
import { isIPv4 } from "node:net";
import {
  clusterIpOf,
  type EndpointSlice,
  hostPortsOf,
  Ipv4Range,
  type Pod,
  type Service,
  type ServiceBackend,
  serviceBackends,
  type ServicePort,
} from "@reddwarf/core";
import type { Backend, Frontend } from "./forwarder";

const SOURCE_RANGES_ANNOTATION = "service.beta.kubernetes.io/load-balancer-source-ranges";
const AFFINITY_SECONDS = 10_800;

export function serviceFrontends(
  service: Service,
  slices: readonly EndpointSlice[],
  nodeName: string,
): Frontend[] {
  if (!clusterIpOf(service)) return [];
  return (service.spec.ports ?? [])
    .flatMap((port) => portFrontends(service, port, serviceBackends(service, slices, port), nodeName))
    .filter(isForwardable);
}

export function podFrontends({ spec }: Pod, podAddress: string): Frontend[] {
  return hostPortsOf(spec)
    .flatMap(({ protocol, address, port, containerPort }) => {
      if (!isCarried(protocol)) return [];
      const backends = [{ address: podAddress, port: containerPort }];
      return { protocol, address, port, backends, localBackends: backends };
    })
    .filter(isForwardable);
}

function portFrontends(
  service: Service,
  { protocol = "TCP", port, nodePort }: ServicePort,
  all: readonly ServiceBackend[],
  nodeName: string,
): Frontend[] {
  if (!isCarried(protocol)) return [];
  const { spec } = service;
  const anywhere = fittest(all);
  const here = fittest(all.filter((backend) => backend.nodeName === nodeName));
  const affinitySeconds =
    spec.sessionAffinity === "ClientIP"
      ? (spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? AFFINITY_SECONDS)
      : undefined;
  const common = { protocol, port, affinitySeconds, backends: anywhere };
  const external = { ...common, localBackends: spec.externalTrafficPolicy === "Local" ? here : undefined };
  const backends = spec.internalTrafficPolicy === "Local" ? here : anywhere;
  return [
    { ...common, address: spec.clusterIP, isInternal: true, backends },
    ...(nodePort ? [{ ...external, port: nodePort }] : []),
    ...ingressAddresses(service).map((address) => ({
      ...external,
      address,
      sourceRanges: sourceRanges(service),
    })),
    ...(spec.externalIPs ?? []).map((address) => ({ ...external, address })),
  ];
}

/** The ready ones, or as a last resort those that still answer on their way out. */
function fittest(backends: readonly ServiceBackend[]): Backend[] {
  // Kubernetes lets a slice hold any number as a port, and one bad rule would fail every transaction.
  const usable = backends.filter(({ address, port }) => isIPv4(address) && port > 0 && port <= 65_535);
  const ready = usable.filter((backend) => backend.ready);
  const chosen =
    ready.length > 0 ? ready : usable.filter(({ serving, terminating }) => serving && terminating);
  return chosen.map(({ address, port }) => ({ address, port }));
}

/** A balancer that is a proxy must see the traffic itself. */
function ingressAddresses({ spec, status }: Service): string[] {
  const ingress = spec.type === "LoadBalancer" ? (status.loadBalancer?.ingress ?? []) : [];
  return ingress.flatMap(({ ip, ipMode }) => (ip && ipMode !== "Proxy" ? ip : []));
}

/** A list that has only IPv6 ranges admits nobody. */
function sourceRanges({ metadata, spec }: Service): string[] | undefined {
  const annotated = metadata.annotations?.[SOURCE_RANGES_ANNOTATION]?.split(",").filter((text) =>
    text.trim(),
  );
  const asked = spec.loadBalancerSourceRanges?.length ? spec.loadBalancerSourceRanges : annotated;
  if (!asked?.length) return undefined;
  return asked.flatMap((text) => Ipv4Range.parse(text.trim())?.toString() ?? []);
}

function isCarried(protocol: string): protocol is Frontend["protocol"] {
  return protocol === "TCP" || protocol === "UDP";
}

function isForwardable({ address }: Frontend): boolean {
  return address === undefined || isIPv4(address);
}
