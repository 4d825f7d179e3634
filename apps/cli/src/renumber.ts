import { Client, type ClientConfig } from "@reddwarf/client";
import { type Ipv4Range, Nodes, podRangeOf } from "@reddwarf/core";

/**
 * A Node's range can't be changed, so one that lies outside `--pod-cidr` is written afresh without it. This must
 * come before the controller starts, which would remove the pods of a node that is gone.
 */
export async function renumberNode(name: string, podCidr: Ipv4Range, admin: ClientConfig): Promise<void> {
  const client = new Client(admin);
  try {
    const node = await client.find(Nodes, { name });
    const range = node && podRangeOf(node);
    if (!range || (range.overlaps(podCidr) && range.size <= podCidr.size)) return;
    const { labels, annotations } = node.metadata;
    const spec = { ...node.spec, podCIDR: undefined, podCIDRs: undefined };
    await client.delete(Nodes, { name });
    await client.create(Nodes, { metadata: { name, labels, annotations }, spec, status: node.status });
  } finally {
    client.close();
  }
}
