import { isIPv4 } from "node:net";
import { type Ipv4Range, type Node, podRangeOf } from "@reddwarf/core";
import type { Peer } from "./forwarder";

/** All that routes need, so that a large cluster's Nodes take little memory. */
export function trimNode({ metadata: { name, uid, resourceVersion }, spec, status }: Node): Node {
  const { podCIDR, podCIDRs } = spec;
  const addresses = status.addresses?.filter(({ type, address }) => type === "InternalIP" && isIPv4(address));
  return {
    metadata: { name, uid, resourceVersion },
    spec: { podCIDR, podCIDRs },
    status: { addresses },
  } as Node;
}

/** The nodes, trimmed, that have an address and pods other than those of `own`. */
export function peersAmong(nodes: readonly Node[], own: Ipv4Range): Peer[] {
  return nodes.flatMap((node) => {
    const [range, address] = [podRangeOf(node), node.status.addresses?.[0]?.address];
    return range && address && !range.overlaps(own) ? { name: node.metadata.name, address, range } : [];
  });
}
