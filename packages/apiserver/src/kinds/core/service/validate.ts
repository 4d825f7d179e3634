import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkQualifiedName,
  type LoadBalancerIngress,
  type Service,
  type ServiceSpec,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { validateLabels } from "../../../validation/metadata";
import {
  checkCidr,
  checkIp,
  checkRoutableIp,
  familyOf,
  PROTOCOLS,
  validatePortNumber,
  validatePortNumberOrName,
} from "../../../validation/network";
import { eachItem, repeatFinder, requireText, validateOneOf } from "../../../validation/rules";
import {
  hasClusterIp,
  isHeadless,
  isLoadBalancer,
  isReachedFromOutside,
  mayHaveNodePorts,
  needsHealthCheckPort,
  TRAFFIC_POLICIES,
} from "./needs";
import { validateAddressUpdate } from "./validate-addresses";

const SOURCE_RANGES_ANNOTATION = "service.beta.kubernetes.io/load-balancer-source-ranges";
const TOPOLOGY_ANNOTATION = "service.kubernetes.io/topology-mode";
const OLD_TOPOLOGY_ANNOTATION = "service.kubernetes.io/topology-aware-hints";
const AFFINITY_SECONDS_MAX = 86_400;

/** The addresses have been validated by now, as they were allocated. */
export function validateService(service: Service, root: Field): void {
  const { spec } = service;
  const field = root.at("spec");
  validateOneOf(spec.type, ["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"], field.at("type"));
  if (!hasClusterIp(spec)) validateExternalName(spec, field);
  else if (!spec.ports && !isHeadless(spec)) field.at("ports").required();
  if (isHeadless(spec) && mayHaveNodePorts(spec)) {
    field.at("clusterIPs").at(0).invalid("None", `may not be 'None' for a Service of type ${spec.type}`);
  }
  validatePorts(spec, field.at("ports"));
  validateLabels(spec.selector, field.at("selector"));
  eachItem(spec.externalIPs, field.at("externalIPs"), (address, item) =>
    item.check(address, checkRoutableIp),
  );
  validateAffinity(spec, field);
  validateLoadBalancer(service, root);
  validateTraffic(spec, field);
  validateTopologyMode(service.metadata.annotations ?? {}, root.at("metadata").at("annotations"));
}

export function validateServiceUpdate({ spec }: Service, { spec: old }: Service, root: Field): void {
  const field = root.at("spec");
  validateAddressUpdate(spec, old, field);
  if (isLoadBalancer(spec) && isLoadBalancer(old) && spec.loadBalancerClass !== old.loadBalancerClass) {
    field.at("loadBalancerClass").invalid(spec.loadBalancerClass, "may not change once set");
  }
  if (
    needsHealthCheckPort(spec) &&
    needsHealthCheckPort(old) &&
    spec.healthCheckNodePort !== old.healthCheckNodePort
  ) {
    field.at("healthCheckNodePort").forbidden("field is immutable");
  }
}

export function validateServiceStatus({ spec, status }: Service, _old: Service, root: Field): void {
  const list = root.at("status").at("loadBalancer").at("ingress");
  const ingress = status.loadBalancer?.ingress;
  if (ingress && !isLoadBalancer(spec)) {
    list.forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    return;
  }
  eachItem(ingress, list, (entry, field) => {
    validateIngressPoint(entry, field);
    if (entry.ipMode !== undefined && !entry.ip) field.at("ipMode").forbidden("may not be set without `ip`");
    else validateOneOf(entry.ipMode, ["Proxy", "VIP"], field.at("ipMode"));
  });
}

/** Where a load balancer is reached. */
export function validateIngressPoint({ ip, hostname }: LoadBalancerIngress, field: Field): void {
  if (ip) field.at("ip").check(ip, checkIp);
  if (!hostname) return;
  field.at("hostname").check(hostname, checkDnsSubdomain);
  if (familyOf(hostname)) field.at("hostname").invalid(hostname, "must be a DNS name, not an IP address");
}

function validateExternalName(spec: ServiceSpec, field: Field): void {
  for (const key of ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] as const) {
    if (spec[key] !== undefined) field.at(key).forbidden("may not be set for a Service of type ExternalName");
  }
  requireText(spec.externalName?.replace(/\.$/, ""), field.at("externalName"), checkDnsSubdomain);
}

function validatePorts({ type, ports = [] }: ServiceSpec, list: Field): void {
  const [isRepeatedName, isRepeatedPort, isRepeatedNodePort] = [
    repeatFinder(),
    repeatFinder(),
    repeatFinder(),
  ];
  eachItem(
    ports,
    list,
    ({ name, port, protocol = "TCP", targetPort = port, appProtocol, nodePort }, field) => {
      if (name || ports.length > 1) requireText(name, field.at("name"), checkDnsLabel);
      if (name && isRepeatedName(name)) field.at("name").duplicate(name);
      validatePortNumber(port, field.at("port"));
      validateOneOf(protocol, PROTOCOLS, field.at("protocol"));
      validatePortNumberOrName(targetPort, field.at("targetPort"));
      if (appProtocol !== undefined) field.at("appProtocol").check(appProtocol, checkQualifiedName);
      if (isRepeatedPort(`${port}/${protocol}`)) field.duplicate({ port, protocol });
      if (!nodePort) return;
      if (type === "ClusterIP") field.at("nodePort").forbidden("may not be used when `type` is 'ClusterIP'");
      if (isRepeatedNodePort(`${nodePort}/${protocol}`)) field.at("nodePort").duplicate(nodePort);
    },
  );
}

function validateAffinity({ sessionAffinity, sessionAffinityConfig }: ServiceSpec, field: Field): void {
  validateOneOf(sessionAffinity, ["ClientIP", "None"], field.at("sessionAffinity"));
  const seconds = sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 0;
  if (sessionAffinity === "ClientIP" && (seconds < 1 || seconds > AFFINITY_SECONDS_MAX)) {
    const timeout = field.at("sessionAffinityConfig").at("clientIP").at("timeoutSeconds");
    timeout.invalid(seconds, `must be between 1 and ${AFFINITY_SECONDS_MAX}`);
  }
}

function validateLoadBalancer({ metadata, spec }: Service, root: Field): void {
  const field = root.at("spec");
  const onlyThere = (at: Field) => {
    if (!isLoadBalancer(spec)) at.forbidden("may only be used when `type` is 'LoadBalancer'");
  };
  const annotated = metadata.annotations?.[SOURCE_RANGES_ANNOTATION]?.trim();
  if (spec.loadBalancerSourceRanges) {
    // Kubernetes spells this path with a capital.
    const list = field.at("LoadBalancerSourceRanges");
    onlyThere(list);
    eachItem(spec.loadBalancerSourceRanges, list, (range, item) => item.check(range.trim(), checkCidr));
  } else if (annotated !== undefined) {
    const annotation = root.at("metadata").at("annotations").key(SOURCE_RANGES_ANNOTATION);
    onlyThere(annotation);
    for (const range of annotated ? annotated.split(",") : []) annotation.check(range.trim(), checkCidr);
  }
  if (spec.allocateLoadBalancerNodePorts !== undefined) onlyThere(field.at("allocateLoadBalancerNodePorts"));
  if (spec.loadBalancerClass === undefined) return;
  onlyThere(field.at("loadBalancerClass"));
  if (isLoadBalancer(spec)) field.at("loadBalancerClass").check(spec.loadBalancerClass, checkQualifiedName);
}

function validateTraffic(spec: ServiceSpec, field: Field): void {
  const { externalTrafficPolicy: policy, healthCheckNodePort } = spec;
  if (isReachedFromOutside(spec)) validateOneOf(policy, TRAFFIC_POLICIES, field.at("externalTrafficPolicy"));
  else if (policy)
    field
      .at("externalTrafficPolicy")
      .invalid(policy, "may only be set for a Service that is reached from outside");
  if (healthCheckNodePort && !needsHealthCheckPort(spec)) {
    const why = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
    field.at("healthCheckNodePort").invalid(healthCheckNodePort, why);
  }
  validateOneOf(spec.internalTrafficPolicy, TRAFFIC_POLICIES, field.at("internalTrafficPolicy"));
  validateOneOf(
    spec.trafficDistribution,
    ["PreferClose", "PreferSameZone", "PreferSameNode"],
    field.at("trafficDistribution"),
  );
}

function validateTopologyMode(annotations: Record<string, string>, field: Field): void {
  const mode = annotations[TOPOLOGY_ANNOTATION];
  if (mode !== undefined && mode !== (annotations[OLD_TOPOLOGY_ANNOTATION] ?? mode)) {
    field.key(TOPOLOGY_ANNOTATION).invalid(mode, `must match ${OLD_TOPOLOGY_ANNOTATION} when both are set`);
  }
}
