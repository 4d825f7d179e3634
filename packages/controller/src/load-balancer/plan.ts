import { isIPv4 } from "node:net";
import {
  type Endpoints,
  isConditionTrue,
  keyOf,
  type LoadBalancerIngress,
  type Node,
  type PortStatus,
  type Service,
} from "@reddwarf/core";
import { oldestFirst } from "../shared/order";

const EXCLUDED_LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";

export interface Cluster {
  readonly services: readonly Service[];
  readonly nodes: readonly Node[];
  /** Those of the `kubernetes` Service. */
  readonly apiEndpoints?: Endpoints;
}

export interface Verdict {
  readonly service: Service;
  readonly ingress: LoadBalancerIngress[];
  /** Why it lacks a port, or every address. */
  readonly problem?: { readonly reason: string; readonly message: string };
}

/** One with a class is another implementation's. */
export function isOurs({ spec }: Service): boolean {
  return spec.type === "LoadBalancer" && !spec.loadBalancerClass;
}

/** Undefined for a node that takes no traffic from outside. */
export function ingressAddressOf({ metadata, status }: Node): string | undefined {
  if (!isConditionTrue(status.conditions, "Ready") || metadata.labels?.[EXCLUDED_LABEL] !== undefined)
    return undefined;
  return status.addresses?.find(({ type, address }) => type === "InternalIP" && isIPv4(address))?.address;
}

/** All Services share the nodes' addresses. Each keeps the ports that it has, and free ones go to the oldest. */
export function plan(cluster: Cluster): Verdict[] {
  const addresses = [...new Set(cluster.nodes.flatMap((node) => ingressAddressOf(node) ?? []))].sort();
  const services = cluster.services.filter(isOurs).sort(oldestFirst);
  const holders = reservedPorts(cluster, addresses);
  for (const service of services) {
    const listed = listedPorts(service);
    for (const port of wantedPorts(service).map(portName)) {
      if (listed.includes(port) && !holders.has(port)) holders.set(port, holderName(service));
    }
  }
  return services.map((service) => {
    const [wanted, self] = [wantedPorts(service), holderName(service)];
    const clash = wanted.map(portName).find((port) => (holders.get(port) ?? self) !== self);
    // All or none, lest two Services wait for each other.
    if (!clash) for (const port of wanted) holders.set(portName(port), self);
    const ports = wanted.filter((port) => holders.get(portName(port)) === self);
    const ingress = ports.length > 0 ? addresses.map((ip) => ({ ip, ipMode: "VIP", ports })) : [];
    if (!clash) return { service, ingress, problem: addresses.length > 0 ? undefined : NO_NODES };
    const message = `Port ${clash} of the nodes is taken by ${holders.get(clash) ?? ""}. This Service gets it when it is free.`;
    return { service, ingress, problem: { reason: "PortInUse", message } };
  });
}

const NO_NODES = {
  reason: "UnAvailableLoadBalancer",
  message: "No node is ready to take this Service's traffic.",
};

/** The ports that a Service's status says are forwarded. */
export function listedPorts({ status }: Service): string[] {
  return (status.loadBalancer?.ingress?.[0]?.ports ?? []).map(portName);
}

/** What the cluster itself serves on the nodes' addresses. */
function reservedPorts(
  { services, nodes, apiEndpoints }: Cluster,
  addresses: readonly string[],
): Map<string, string> {
  const holders = new Map<string, string>();
  for (const service of services) {
    for (const { nodePort, protocol } of service.spec.ports ?? []) {
      if (nodePort) holders.set(portName({ port: nodePort, protocol }), holderName(service));
    }
  }
  for (const { metadata, status } of nodes) {
    const port = status.daemonEndpoints?.kubeletEndpoint?.Port;
    if (port) holders.set(portName({ port }), `the agent of ${metadata.name}`);
  }
  for (const { addresses: servers = [], ports = [] } of apiEndpoints?.subsets ?? []) {
    if (servers.some(({ ip }) => addresses.includes(ip)))
      for (const port of ports) holders.set(portName(port), "the API server");
  }
  return holders;
}

function wantedPorts({ spec }: Service): PortStatus[] {
  return (spec.ports ?? []).map(({ port, protocol = "TCP" }) => ({ port, protocol }));
}

function portName({ port, protocol = "TCP" }: { port: number; protocol?: string }): string {
  return `${port}/${protocol}`;
}

function holderName({ metadata }: Service): string {
  return `the Service ${keyOf(metadata)}`;
}
