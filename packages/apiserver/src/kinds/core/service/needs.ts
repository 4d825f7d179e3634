// What each type of Service has.
import type { ServiceSpec } from "@reddwarf/core";

/** In place of an address, for a headless Service. */
export const NO_ADDRESS = "None";

export const TRAFFIC_POLICIES = ["Cluster", "Local"];

export const isHeadless = ({ clusterIPs }: ServiceSpec) =>
  clusterIPs?.length === 1 && clusterIPs[0] === NO_ADDRESS;

export const hasClusterIp = ({ type }: ServiceSpec) => type !== "ExternalName";

export const isLoadBalancer = ({ type }: ServiceSpec) => type === "LoadBalancer";

export const mayHaveNodePorts = (spec: ServiceSpec) => spec.type === "NodePort" || isLoadBalancer(spec);

export const needsNodePorts = (spec: ServiceSpec) =>
  spec.type === "NodePort" || (isLoadBalancer(spec) && spec.allocateLoadBalancerNodePorts !== false);

export const needsHealthCheckPort = (spec: ServiceSpec) =>
  isLoadBalancer(spec) && spec.externalTrafficPolicy === "Local";

export const isReachedFromOutside = (spec: ServiceSpec) =>
  mayHaveNodePorts(spec) || (spec.type === "ClusterIP" && spec.externalIPs !== undefined);
