import {
  type Draft,
  type EndpointAddress,
  type EndpointPort,
  type Endpoints,
  type EndpointSubset,
  isPodReady,
  jsonEqual,
  type Pod,
  type Service,
} from "@reddwarf/core";
import { compare } from "../shared/order";
import { addressOf, inheritedLabels, portKey, portsOf, selectsPods } from "../shared/service-pods";

const ADDRESSES_MAX = 1000;
const OVER_CAPACITY_ANNOTATION = "endpoints.kubernetes.io/over-capacity";
const MANAGED_BY_LABEL = "endpoints.kubernetes.io/managed-by";
const MANAGER = "endpoint-controller";

export type Step =
  | { readonly op: "create"; readonly endpoints: Draft<Endpoints> }
  | { readonly op: "update" | "delete"; readonly endpoints: Endpoints };

interface Member {
  readonly address: EndpointAddress;
  readonly isReady: boolean;
  readonly ports: readonly EndpointPort[];
}

/** `deletedAt` is the revision at which a Service that is gone was seen to go. */
export function plan(
  service: Service | undefined,
  pods: readonly Pod[],
  present: Endpoints | undefined,
  deletedAt = 0,
): Step | undefined {
  if (!service)
    return present && isLeftOver(present, deletedAt) ? { op: "delete", endpoints: present } : undefined;
  if (!selectsPods(service)) return undefined;

  const all = subsetsOf(membersOf(service, pods));
  const isOver = count(all, "addresses") + count(all, "notReadyAddresses") > ADDRESSES_MAX;
  const subsets = isOver ? truncated(all) : all;
  const labels = { ...inheritedLabels(service), [MANAGED_BY_LABEL]: MANAGER };
  const others = Object.entries(present?.metadata.annotations ?? {}).filter(
    ([key]) => key !== OVER_CAPACITY_ANNOTATION,
  );
  const annotations = {
    ...Object.fromEntries(others),
    ...(isOver && { [OVER_CAPACITY_ANNOTATION]: "truncated" }),
  };
  if (!present) {
    const { namespace, name } = service.metadata;
    return { op: "create", endpoints: { metadata: { namespace, name, labels, annotations }, subsets } };
  }
  const { metadata } = present;
  if (
    jsonEqual(
      [metadata.labels, metadata.annotations ?? {}, present.subsets ?? []],
      [labels, annotations, subsets],
    )
  )
    return undefined;
  return { op: "update", endpoints: { metadata: { ...metadata, labels, annotations }, subsets } };
}

/** Hand-written ones go with their Service, but may also come before it. */
function isLeftOver({ metadata }: Endpoints, deletedAt: number): boolean {
  if (metadata.deletionTimestamp) return false;
  return metadata.labels?.[MANAGED_BY_LABEL] === MANAGER || Number(metadata.resourceVersion) < deletedAt;
}

function membersOf(service: Service, pods: readonly Pod[]): Member[] {
  const { publishNotReadyAddresses = false, ports: servicePorts = [] } = service.spec;
  const members = pods.flatMap((pod) => {
    const [address, ports] = [addressOf(pod, service), portsOf(pod, service)];
    if (!address || (ports.length === 0 && servicePorts.length > 0)) return [];
    if (pod.metadata.deletionTimestamp && !publishNotReadyAddresses) return [];
    return [{ address, ports, isReady: publishNotReadyAddresses || isPodReady(pod) }];
  });
  return members.sort(
    ({ address: left }, { address: right }) =>
      compare(left.ip, right.ip) || compare(left.targetRef?.uid ?? "", right.targetRef?.uid ?? ""),
  );
}

/** Ports that have the same pods behind them share a subset. */
function subsetsOf(members: readonly Member[]): EndpointSubset[] {
  const behind = new Map<string, { port: EndpointPort; members: Member[] }>();
  for (const member of members) {
    for (const port of member.ports) {
      const entry = behind.get(portKey(port)) ?? { port, members: [] };
      behind.set(portKey(port), entry);
      entry.members.push(member);
    }
  }
  // A headless Service needs no ports.
  if (behind.size === 0) return members.length > 0 ? [subsetOf(members)] : [];

  const subsets = new Map<string, EndpointSubset>();
  for (const [, { port, members }] of [...behind].sort(([left], [right]) => compare(left, right))) {
    const key = members.map(({ address }) => address.targetRef?.uid).join();
    const subset = subsets.get(key) ?? subsetOf(members);
    subsets.set(key, { ...subset, ports: [...(subset.ports ?? []), port] });
  }
  return [...subsets.values()];
}

function subsetOf(members: readonly Member[]): EndpointSubset {
  const those = (isReady: boolean) =>
    orNone(members.filter((each) => each.isReady === isReady).map(({ address }) => address));
  return { addresses: those(true), notReadyAddresses: those(false) };
}

type Side = "addresses" | "notReadyAddresses";

/** Ready addresses come first, and each subset keeps its share. */
function truncated(subsets: readonly EndpointSubset[]): EndpointSubset[] {
  const readyRoom = Math.min(count(subsets, "addresses"), ADDRESSES_MAX);
  return cut(cut(subsets, "addresses", readyRoom), "notReadyAddresses", ADDRESSES_MAX - readyRoom).filter(
    ({ addresses, notReadyAddresses }) => addresses ?? notReadyAddresses,
  );
}

function cut(subsets: readonly EndpointSubset[], side: Side, room: number): EndpointSubset[] {
  let left = count(subsets, side);
  return subsets.map((subset) => {
    const addresses = subset[side] ?? [];
    const share = left === 0 ? 0 : Math.ceil((addresses.length * room) / left);
    left -= addresses.length;
    room -= share;
    return { ...subset, [side]: orNone(addresses.slice(0, share)) };
  });
}

function count(subsets: readonly EndpointSubset[], side: Side): number {
  return subsets.reduce((sum, subset) => sum + (subset[side]?.length ?? 0), 0);
}

/** A server leaves an empty list out. */
function orNone<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
