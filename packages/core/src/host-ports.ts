import type { PodSpec } from "./api/types.generated";
import { isSidecar } from "./pod";

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  /** Absent where the port is taken on every address. */
  readonly address?: string;
  readonly containerPort: number;
}

const NO_PORTS: readonly HostPort[] = [];

/** The ports that a pod holds on its node for as long as it runs. */
export function hostPortsOf({ containers, initContainers = [] }: PodSpec): readonly HostPort[] {
  const hostPorts: HostPort[] = [];
  for (const { ports = [] } of [...initContainers.filter(isSidecar), ...containers]) {
    for (const { hostPort: port, hostIP, protocol = "TCP", containerPort } of ports) {
      const address = hostIP && hostIP !== "0.0.0.0" ? hostIP : undefined;
      if (port) hostPorts.push({ port, protocol, address, containerPort });
    }
  }
  return hostPorts.length > 0 ? hostPorts : NO_PORTS;
}

export function hostPortsClash(a: HostPort, b: HostPort): boolean {
  return (
    a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address)
  );
}
