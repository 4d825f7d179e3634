import {
  brandOfPod,
  isSidecar,
  type Labels,
  type NodeAffinity,
  type Pod,
  podRequests,
  type PodSpec,
  type Toleration,
} from "@reddwarf/core";

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  /** Absent where the port is taken on every address. */
  readonly address?: string;
}

/** What a pod takes from its node. */
export interface Footprint {
  /** CPU in millicores, the rest in whole units. The pod's own place counts as one of `pods`. */
  readonly requests: readonly (readonly [resource: string, amount: number])[];
  readonly hostPorts: readonly HostPort[];
}

/**
 * All that decides where a pod may go, as plain JSON. Plugins see this and never the pod, so pods of the
 * same shape can safely share their results.
 */
export interface PodShape extends Footprint {
  readonly brand: string;
  readonly nodeSelector?: Labels;
  readonly nodeAffinity?: NodeAffinity;
  readonly tolerations: readonly Toleration[];
}

export function footprintOf(spec: PodSpec): Footprint {
  const requests = [...podRequests(spec).amounts].filter(([, amount]) => amount > 0);
  return { requests: [["pods", 1], ...requests], hostPorts: hostPortsOf(spec) };
}

export function shapeOf(pod: Pod, defaultBrand: string): PodShape {
  const { nodeSelector, affinity, tolerations = [] } = pod.spec;
  const { requests, hostPorts } = footprintOf(pod.spec);
  const brand = brandOfPod(pod, defaultBrand);
  return { requests, hostPorts, brand, nodeSelector, nodeAffinity: affinity?.nodeAffinity, tolerations };
}

const NO_PORTS: readonly HostPort[] = [];

function hostPortsOf({ containers, initContainers = [] }: PodSpec): readonly HostPort[] {
  const hostPorts: HostPort[] = [];
  for (const { ports = [] } of [...initContainers.filter(isSidecar), ...containers]) {
    for (const { hostPort, hostIP, protocol = "TCP" } of ports) {
      if (hostPort)
        hostPorts.push({ port: hostPort, protocol, address: hostIP === "0.0.0.0" ? undefined : hostIP });
    }
  }
  return hostPorts.length > 0 ? hostPorts : NO_PORTS;
}
