import type { Node, NodeSelectorTerm } from "./api/types.generated";
import { Ipv4Range } from "./ipv4";
import { type Labels, matchesLabels } from "./label-selector";

export const HOSTNAME_LABEL = "kubernetes.io/hostname";
export const ZONE_LABEL = "topology.kubernetes.io/zone";
/** On a node of `reddwarf simulate`: the name of its fleet. */
export const FLEET_LABEL = "reddwarf.io/fleet";

/** Each node renews a Lease of its own name here, to show that it is alive. */
export const NODE_LEASE_NAMESPACE = "kube-node-lease";
export const LEASE_RENEWAL_MS = 10_000;
/** On a node: a shorter time between renewals, such as `1500ms`, which the controller asks of its agent. */
export const LEASE_RENEWAL_ANNOTATION = "reddwarf.io/lease-renewal-period";

/** On a node: its agent's own certificate in PEM, the only one that the API server accepts from it. */
export const SERVING_CERTIFICATE_ANNOTATION = "reddwarf.io/serving-certificate";

/** A node is known to the API as this prefix and its name, in this group. */
export const NODE_USER_PREFIX = "system:node:";
export const NODES_GROUP = "system:nodes";

/** The signer that a node asks for its client certificate. */
export const NODE_CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet";

/** The IPv4 range from which a node's pods get their addresses. */
export function podRangeOf({ spec }: Node): Ipv4Range | undefined {
  return (spec.podCIDRs ?? [spec.podCIDR ?? ""]).map((text) => Ipv4Range.parse(text)).find(Boolean);
}

/** An empty term matches no node. */
export function matchesNodeTerm(
  { matchExpressions = [], matchFields = [] }: NodeSelectorTerm,
  node: { readonly name: string; readonly labels?: Labels | undefined },
): boolean {
  if (!matchesLabels(matchExpressions, node.labels)) return false;
  if (matchFields.length === 0) return matchExpressions.length > 0;
  return matchesLabels(matchFields, { "metadata.name": node.name });
}
