// What a Service's Endpoints and its EndpointSlices both say of a pod.
import { isIPv6 } from "node:net";
import {
  type EndpointAddress,
  type EndpointPort,
  isPodFinished,
  type Pod,
  type Service,
  targetPortOf,
} from "@reddwarf/core";

const HEADLESS_LABEL = "service.kubernetes.io/headless";

/** Without a selector, a Service's endpoints are its author's to write. */
export function selectsPods({ spec }: Service): boolean {
  return spec.type !== "ExternalName" && Object.keys(spec.selector ?? {}).length > 0;
}

export const familyOf = (ip: string) => (isIPv6(ip) ? "IPv6" : "IPv4");

export const serviceFamilyOf = ({ spec }: Service) => spec.ipFamilies?.[0] || "IPv4";

/** Undefined for a pod that has no address, or whose address may be another's by now. */
export function addressOf(pod: Pod, service: Service): EndpointAddress | undefined {
  const { metadata, spec, status } = pod;
  const ips = status.podIPs?.map((each) => each.ip) ?? [status.podIP];
  const ip = ips.find((each) => each && familyOf(each) === serviceFamilyOf(service));
  // A pod on the network of a node at 127.0.0.1 has that address, which no endpoint may.
  if (!ip || ip.startsWith("127.") || isPodFinished(pod)) return undefined;
  return {
    ip,
    hostname: spec.subdomain === service.metadata.name ? spec.hostname : undefined,
    nodeName: spec.nodeName,
    targetRef: { kind: "Pod", namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
  };
}

/** The Service's ports with this pod's numbers, less those whose name the pod lacks. */
export function portsOf(pod: Pod, service: Service): EndpointPort[] {
  return (service.spec.ports ?? []).flatMap((servicePort) => {
    const { name, protocol = "TCP", appProtocol } = servicePort;
    const port = targetPortOf(servicePort, pod);
    return port ? [{ name, port, protocol, appProtocol }] : [];
  });
}

export function portKey({
  name = "",
  port,
  protocol = "TCP",
  appProtocol = "",
}: Partial<EndpointPort>): string {
  return [name, port, protocol, appProtocol].join(" ");
}

export function inheritedLabels({ metadata, spec }: Service): Record<string, string> {
  const labels = Object.entries(metadata.labels ?? {}).filter(([key]) => key !== HEADLESS_LABEL);
  return { ...Object.fromEntries(labels), ...(spec.clusterIP === "None" && { [HEADLESS_LABEL]: "" }) };
}
