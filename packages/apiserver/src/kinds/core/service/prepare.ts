import { jsonEqual, type Service, type ServiceSpec } from "@reddwarf/core";
import {
  hasClusterIp,
  isLoadBalancer,
  isReachedFromOutside,
  mayHaveNodePorts,
  needsHealthCheckPort,
  needsNodePorts,
  TRAFFIC_POLICIES,
} from "./needs";

const AFFINITY_SECONDS = 3 * 3600;

export function setServiceDefaults({ spec, status }: Service): void {
  spec.type ??= "ClusterIP";
  spec.sessionAffinity ??= "None";
  if (spec.sessionAffinity === "None") spec.sessionAffinityConfig = undefined;
  if (spec.sessionAffinity === "ClientIP") {
    ((spec.sessionAffinityConfig ??= {}).clientIP ??= {}).timeoutSeconds ??= AFFINITY_SECONDS;
  }
  for (const port of spec.ports ?? []) {
    port.protocol ??= "TCP";
    port.targetPort ||= port.port;
  }
  if (isReachedFromOutside(spec)) spec.externalTrafficPolicy ??= "Cluster";
  if (hasClusterIp(spec)) spec.internalTrafficPolicy ??= "Cluster";
  else if (TRAFFIC_POLICIES.includes(spec.internalTrafficPolicy ?? ""))
    spec.internalTrafficPolicy = undefined;
  if (!isLoadBalancer(spec)) return;
  spec.allocateLoadBalancerNodePorts ??= true;
  for (const ingress of status.loadBalancer?.ingress ?? []) if (ingress.ip) ingress.ipMode ??= "VIP";
}

export function prepareServiceCreate({ spec }: Service): void {
  if (spec.clusterIP) spec.clusterIPs ??= [spec.clusterIP];
}

export function prepareServiceUpdate(service: Service, old: Service): void {
  keepAllocated(service.spec, old.spec);
  followClusterIp(service.spec, old.spec);
  followFamilyPolicy(service.spec, old.spec);
  dropWhatTheOldTypeNeeded(service.spec, old.spec);
  if (!isLoadBalancer(service.spec)) service.status = { ...service.status, loadBalancer: {} };
}

/** A manifest that is sent again names none of the values that it was given. */
function keepAllocated(spec: ServiceSpec, old: ServiceSpec): void {
  if (hasClusterIp(spec) && hasClusterIp(old)) {
    spec.clusterIP ??= old.clusterIP;
    spec.clusterIPs ??= old.clusterIPs;
  }
  if (needsNodePorts(spec) && needsNodePorts(old)) {
    const named = new Set(nodePortsOf(spec));
    const earlier = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
    for (const port of spec.ports ?? []) {
      if (!named.has(earlier.get(port.name))) port.nodePort ??= earlier.get(port.name);
    }
  }
  if (needsHealthCheckPort(spec) && needsHealthCheckPort(old))
    spec.healthCheckNodePort ??= old.healthCheckNodePort;
}

/** A client may know only `clusterIP`, and pass the list back untouched. */
function followClusterIp(spec: ServiceSpec, old: ServiceSpec): void {
  const isListStale = spec.clusterIP !== old.clusterIP && jsonEqual(spec.clusterIPs, old.clusterIPs);
  if (isListStale || !spec.clusterIPs) spec.clusterIPs = spec.clusterIP ? [spec.clusterIP] : undefined;
}

/** Going back to a single stack gives up the second family. */
function followFamilyPolicy(spec: ServiceSpec, old: ServiceSpec): void {
  if (spec.ipFamilyPolicy !== "SingleStack" || !jsonEqual(spec.ipFamilies, old.ipFamilies)) return;
  spec.ipFamilies = spec.ipFamilies?.slice(0, 1);
}

/** A change of type takes along the fields that the old type had, unless the client has changed them too. */
function dropWhatTheOldTypeNeeded(spec: ServiceSpec, old: ServiceSpec): void {
  const lost = (has: (spec: ServiceSpec) => boolean) => has(old) && !has(spec);
  const drop = (...keys: (keyof ServiceSpec)[]) => {
    if (keys.every((key) => jsonEqual(spec[key], old[key]))) for (const key of keys) spec[key] = undefined;
  };
  if (lost(hasClusterIp)) {
    drop("clusterIP", "clusterIPs");
    drop("ipFamilies");
    drop("ipFamilyPolicy");
  }
  if (lost(mayHaveNodePorts)) {
    const earlier = new Set(nodePortsOf(old));
    if (nodePortsOf(spec).every((port) => earlier.has(port)))
      for (const port of spec.ports ?? []) port.nodePort = undefined;
  }
  if (lost(needsHealthCheckPort)) drop("healthCheckNodePort");
  if (lost(isLoadBalancer)) {
    drop("allocateLoadBalancerNodePorts");
    drop("loadBalancerClass");
  }
  if (lost(isReachedFromOutside)) drop("externalTrafficPolicy");
}

function nodePortsOf({ ports = [] }: ServiceSpec): (number | undefined)[] {
  return ports.map(({ nodePort }) => nodePort).filter(Boolean);
}
