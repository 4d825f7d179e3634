// Spreads endpoints over slices in few writes: every node is sent each slice that changes.
import {
  type DiscoveryV1EndpointPort,
  type Draft,
  type Endpoint,
  type EndpointSlice,
  jsonEqual,
  type ObjectMeta,
} from "@reddwarf/core";
import { compare, oldestFirst } from "../shared/order";
import { portKey } from "../shared/service-pods";

export const SLICE_SIZE_MAX = 100;
export const MANAGED_BY_LABEL = "endpointslice.kubernetes.io/managed-by";

/** Endpoints that may share a slice. */
export interface Group {
  readonly addressType: EndpointSlice["addressType"];
  readonly ports: DiscoveryV1EndpointPort[];
  readonly endpoints: Endpoint[];
}

export interface Wanted {
  /** Without `annotations`, a slice keeps those that it has. */
  readonly metadata: ObjectMeta;
  /** Groups of the same type and ports are joined. One without endpoints stands for an empty slice. */
  readonly groups: readonly Group[];
}

export type Step =
  | { readonly op: "create"; readonly slice: Draft<EndpointSlice> }
  | { readonly op: "update" | "delete"; readonly slice: EndpointSlice };

/** What one slice is to hold. */
interface Bin extends Group {
  readonly slice?: EndpointSlice;
}

/** In the order to be made, so that an endpoint has its new slice before its old one is deleted. */
export function pack({ metadata, groups }: Wanted, present: readonly EndpointSlice[]): Step[] {
  const slices = present.filter((slice) => !slice.metadata.deletionTimestamp).sort(oldestFirst);
  const bins = [...joined(groups)].flatMap(([key, group]) =>
    binsFor(
      group,
      slices.filter((slice) => groupKey(slice) === key),
    ),
  );
  const spare = new Set(slices);
  for (const { slice } of bins) if (slice) spare.delete(slice);

  const steps = bins.flatMap(({ slice: own, ...content }): Step[] => {
    const slice = own ?? [...spare].find(({ addressType }) => addressType === content.addressType);
    if (!slice) return [{ op: "create", slice: { metadata, ...content } }];
    spare.delete(slice);
    const { labels, ownerReferences, annotations = slice.metadata.annotations } = metadata;
    const next = { ...content, metadata: { ...slice.metadata, labels, ownerReferences, annotations } };
    return jsonEqual(essenceOf(slice), essenceOf(next)) ? [] : [{ op: "update", slice: next }];
  });
  for (const slice of spare) steps.push({ op: "delete", slice });
  const order = ["create", "update", "delete"];
  return steps.sort((left, right) => order.indexOf(left.op) - order.indexOf(right.op));
}

function joined(groups: readonly Group[]): Map<string, Group> {
  const byKey = new Map<string, Group>();
  for (const group of groups) {
    const key = groupKey(group);
    const whole = byKey.get(key) ?? { ...group, endpoints: [] };
    byKey.set(key, whole);
    whole.endpoints.push(...group.endpoints);
  }
  return byKey;
}

/** An endpoint stays in the slice that has it. New ones go where a write is due anyway, then where they all fit. */
function binsFor(group: Group, slices: readonly EndpointSlice[]): Bin[] {
  if (group.endpoints.length === 0) return [{ ...group, slice: slices[0] }];
  const homeless = new Map(group.endpoints.map((endpoint) => [identityOf(endpoint), endpoint]));
  const bins = slices.map((slice) => {
    const endpoints: Endpoint[] = [];
    for (const identity of endpointsOf(slice).map(identityOf)) {
      const endpoint = homeless.get(identity);
      if (!endpoint || endpoints.length === SLICE_SIZE_MAX) continue;
      endpoints.push(endpoint);
      homeless.delete(identity);
    }
    return { ...group, slice, endpoints };
  });
  const rest = [...homeless].sort(([left], [right]) => compare(left, right)).map(([, endpoint]) => endpoint);
  const roomIn = ({ endpoints }: Bin) => SLICE_SIZE_MAX - endpoints.length;
  for (const bin of bins) {
    if (rest.length > 0 && !jsonEqual(bin.endpoints, endpointsOf(bin.slice)))
      bin.endpoints.push(...rest.splice(0, roomIn(bin)));
  }
  const fresh: Bin[] = [];
  while (rest.length > 0) {
    const [tightest] = bins
      .filter((bin) => roomIn(bin) >= rest.length)
      .sort((left, right) => roomIn(left) - roomIn(right));
    if (tightest) tightest.endpoints.push(...rest.splice(0));
    else fresh.push({ ...group, endpoints: rest.splice(0, SLICE_SIZE_MAX) });
  }
  return [...bins.filter(({ endpoints }) => endpoints.length > 0), ...fresh];
}

/** Pods on a host's network share an address. */
function identityOf({ addresses, targetRef }: Endpoint): string {
  return `${addresses.join()} ${targetRef?.uid ?? ""}`;
}

function groupKey({ addressType, ports }: Pick<EndpointSlice, "addressType" | "ports">): string {
  return [addressType, ...(ports ?? []).map(portKey).sort()].join("\n");
}

/** A server sends null for none. */
function endpointsOf({ endpoints }: { endpoints: Endpoint[] | null }): Endpoint[] {
  return endpoints ?? [];
}

function essenceOf(slice: EndpointSlice): unknown[] {
  const { labels, ownerReferences, annotations = {} } = slice.metadata;
  return [labels, ownerReferences, annotations, groupKey(slice), endpointsOf(slice)];
}
