import { findCondition, type Node, type NodeSystemInfo } from "@reddwarf/core";
import { ageColumn, nameColumn, NONE } from "../columns";
import type { Column } from "../kind";

const ROLE_PREFIX = "node-role.kubernetes.io/";

export const NODE_COLUMNS: readonly Column<Node>[] = [
  nameColumn,
  { name: "Status", description: "Whether the node is ready, and takes new pods.", cell: statusOf },
  { name: "Roles", description: "The roles that its labels give it.", cell: rolesOf },
  ageColumn,
  {
    name: "Version",
    description: "Its agent's version.",
    cell: ({ status }) => status.nodeInfo?.kubeletVersion ?? "",
  },
  addressColumn("Internal-IP", "InternalIP"),
  addressColumn("External-IP", "ExternalIP"),
  infoColumn("OS-Image", "osImage", "Its operating system."),
  infoColumn("Kernel-Version", "kernelVersion", "The release of its kernel."),
  infoColumn("Container-Runtime", "containerRuntimeVersion", "What runs its pods."),
];

function statusOf({ spec, status }: Node): string {
  const ready = findCondition(status.conditions, "Ready");
  const readiness = ready ? (ready.status === "True" ? "Ready" : "NotReady") : "Unknown";
  return spec.unschedulable ? `${readiness},SchedulingDisabled` : readiness;
}

function rolesOf({ metadata: { labels = {} } }: Node): string {
  const roles = Object.keys(labels)
    .filter((key) => key.startsWith(ROLE_PREFIX))
    .map((key) => key.slice(ROLE_PREFIX.length));
  return [...new Set([...roles, labels["kubernetes.io/role"]])].filter(Boolean).sort().join() || NONE;
}

function addressColumn(name: string, type: string): Column<Node> {
  return {
    name,
    wide: true,
    description: `Its first address of the type ${type}.`,
    cell: ({ status }) => status.addresses?.find((entry) => entry.type === type)?.address ?? NONE,
  };
}

function infoColumn(
  name: string,
  key: Exclude<keyof NodeSystemInfo, "swap">,
  description: string,
): Column<Node> {
  return { name, wide: true, description, cell: ({ status }) => status.nodeInfo?.[key] || "<unknown>" };
}
