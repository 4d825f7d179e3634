import {
  controllerReference,
  type EndpointSlice,
  isPodReady,
  type Node,
  type Pod,
  type Service,
  SERVICE_NAME_LABEL,
  Services,
  ZONE_LABEL,
} from "@reddwarf/core";
import { addressOf, inheritedLabels, portsOf, selectsPods, serviceFamilyOf } from "../shared/service-pods";
import { type Group, MANAGED_BY_LABEL, pack, type Step } from "./packing";

/** Kubernetes' name, so that either controller takes over the other's slices. */
export const MANAGER = "endpointslice-controller.k8s.io";

type NodeLookup = Pick<ReadonlyMap<string, Node>, "get">;

export const zoneOf = (node: Node | undefined) => node?.metadata.labels?.[ZONE_LABEL];

export function plan(
  service: Service | undefined,
  pods: readonly Pod[],
  nodes: NodeLookup,
  present: readonly EndpointSlice[],
): Step[] {
  if (!service || !selectsPods(service)) return pack({ metadata: {}, groups: [] }, present);
  const { namespace, name, deletionTimestamp } = service.metadata;
  const metadata = {
    namespace,
    generateName: `${name}-`,
    labels: { ...inheritedLabels(service), [SERVICE_NAME_LABEL]: name, [MANAGED_BY_LABEL]: MANAGER },
    ownerReferences: [controllerReference(Services, service)],
  };
  const groups = pods.flatMap((pod) => groupOf(pod, service, nodes) ?? []);
  // An empty slice tells "no endpoints" from "not looked at yet".
  if (groups.length === 0) groups.push({ addressType: serviceFamilyOf(service), ports: [], endpoints: [] });
  // The garbage collector would delete each new slice of a Service that is being deleted.
  return pack({ metadata, groups }, present).filter(({ op }) => op !== "create" || !deletionTimestamp);
}

function groupOf(pod: Pod, service: Service, nodes: NodeLookup): Group | undefined {
  const { publishNotReadyAddresses = false } = service.spec;
  const [address, node] = [addressOf(pod, service), nodes.get(pod.spec.nodeName ?? "")];
  // The range of a deleted node may be another's by now.
  if (!address || (!node && !publishNotReadyAddresses)) return undefined;
  const { ip, ...identity } = address;
  const [serving, terminating] = [isPodReady(pod), Boolean(pod.metadata.deletionTimestamp)];
  const conditions = { ready: publishNotReadyAddresses || (serving && !terminating), serving, terminating };
  return {
    addressType: serviceFamilyOf(service),
    ports: portsOf(pod, service),
    endpoints: [{ addresses: [ip], conditions, ...identity, zone: zoneOf(node) }],
  };
}
