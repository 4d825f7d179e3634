import {
  controllerReference,
  type EndpointAddress,
  type Endpoints,
  type EndpointSlice,
  EndpointsResource,
  type EndpointSubset,
  type Service,
  SERVICE_NAME_LABEL,
} from "@reddwarf/core";
import { type Group, MANAGED_BY_LABEL, pack, type Step } from "../endpoint-slice/packing";
import { familyOf, selectsPods } from "../shared/service-pods";

export const MANAGER = "endpointslicemirroring-controller.k8s.io";

const SKIP_LABEL = "endpointslice.kubernetes.io/skip-mirror";
/** Old leader elections keep their lock in an Endpoints object, and write it every few seconds. */
const LEADER_ANNOTATION = "control-plane.alpha.kubernetes.io/leader";
const UNMIRRORED_ANNOTATIONS = [
  "kubectl.kubernetes.io/last-applied-configuration",
  "endpoints.kubernetes.io/last-change-trigger-time",
];

export function plan(
  service: Service | undefined,
  endpoints: Endpoints | undefined,
  present: readonly EndpointSlice[],
): Step[] {
  if (!service || !endpoints || selectsPods(service) || !wantsMirror(endpoints))
    return pack({ metadata: {}, groups: [] }, present);
  const { namespace, name, labels, annotations = {} } = endpoints.metadata;
  const metadata = {
    namespace,
    generateName: `${name}-`,
    labels: { ...labels, [SERVICE_NAME_LABEL]: name, [MANAGED_BY_LABEL]: MANAGER },
    annotations: Object.fromEntries(
      Object.entries(annotations).filter(([key]) => !UNMIRRORED_ANNOTATIONS.includes(key)),
    ),
    ownerReferences: [controllerReference(EndpointsResource, endpoints)],
  };
  return pack({ metadata, groups: (endpoints.subsets ?? []).flatMap(groupsOf) }, present);
}

function wantsMirror({ metadata: { labels, annotations, deletionTimestamp } }: Endpoints): boolean {
  return (
    labels?.[SKIP_LABEL] !== "true" && annotations?.[LEADER_ANNOTATION] === undefined && !deletionTimestamp
  );
}

function groupsOf({ addresses = [], notReadyAddresses = [], ports = [] }: EndpointSubset): Group[] {
  const groupOf = ({ ip, ...identity }: EndpointAddress, ready: boolean): Group => ({
    addressType: familyOf(ip),
    ports,
    endpoints: [{ addresses: [ip], conditions: { ready }, ...identity }],
  });
  // Of an address that is listed twice, the later counts.
  return [
    ...notReadyAddresses.map((each) => groupOf(each, false)),
    ...addresses.map((each) => groupOf(each, true)),
  ];
}
