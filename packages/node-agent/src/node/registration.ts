import type { Client, ControllerContext } from "@reddwarf/client";
import {
  BRAND_LABEL_PREFIX,
  BRANDS_LABEL,
  isConditionTrue,
  jsonEqual,
  type Node,
  type NodeCondition,
  Nodes,
  type NodeStatus,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import type { NodeDescription } from "./description";
import { persist } from "./persist";

/** Creates the Node or brings it up to date, waiting for as long as the API server is away. */
export function registerNode(node: NodeDescription, api: ControllerContext): Promise<void> {
  const { client } = api;
  return persist(node.name, api, async () => reportStatus(node, await writeNode(node, client), client));
}

/** Writes the status, unless the stored one says the same. */
export async function reportStatus(
  node: Pick<NodeDescription, "status">,
  stored: Node,
  client: Client,
): Promise<void> {
  const status = statusOver(node, stored.status);
  if (!jsonEqual(status, stored.status)) await client.updateStatus(Nodes, { ...stored, status });
}

async function writeNode(node: NodeDescription, client: Client): Promise<Node> {
  const stored = await client.find(Nodes, node);
  const { name, labels, annotations, taints } = node;
  if (stored) {
    const former = Object.keys(stored.metadata.labels ?? {}).filter(isBrandLabel);
    const removals = Object.fromEntries(former.map((key) => [key, null]));
    return client.patch(Nodes, node, { metadata: { labels: { ...removals, ...labels }, annotations } });
  }
  const metadata = { name, labels, annotations };
  return client.create(Nodes, { metadata, spec: { taints: [...taints] }, status: statusOver(node, {}) });
}

function isBrandLabel(key: string): boolean {
  return key === BRANDS_LABEL || key.startsWith(BRAND_LABEL_PREFIX);
}

/** Keeps what others have added, such as extended resources and conditions. */
export function statusOver({ status }: Pick<NodeDescription, "status">, stored: NodeStatus): NodeStatus {
  const now = timestamp();
  const ready = { type: "Ready", status: "True", reason: "KubeletReady", message: "the agent is ready" };
  return {
    ...stored,
    ...status,
    capacity: { ...stored.capacity, ...status.capacity },
    allocatable: { ...stored.allocatable, ...stored.capacity, ...status.allocatable },
    conditions: isConditionTrue(stored.conditions, "Ready")
      ? stored.conditions
      : withCondition(stored.conditions?.filter(outlastsSilence), { ...ready, lastHeartbeatTime: now }, now),
  };
}

/** Kubernetes marks a silent node's pressures Unknown. Since the agent reports none, they would stay so. */
function outlastsSilence({ reason }: NodeCondition): boolean {
  return reason !== "NodeStatusUnknown" && reason !== "NodeStatusNeverUpdated";
}
