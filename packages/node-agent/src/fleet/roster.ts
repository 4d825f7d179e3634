import { createHash } from "node:crypto";
import {
  BRAND_LABEL_PREFIX,
  DEFAULT_BRAND,
  FLEET_LABEL,
  HOSTNAME_LABEL,
  KUBERNETES_VERSION,
  type Node,
  type NodeStatus,
  REDDWARF_VERSION,
  ResourceQuantities,
  ZONE_LABEL,
} from "@reddwarf/core";
import { RUNTIME_LABEL } from "../node/description";
import { statusOver } from "../node/registration";
import type { FleetFlags } from "./flags";

/** A digest of the labels and taints that a node was registered with, since others add to both. */
const SHAPE_ANNOTATION = "reddwarf.io/fleet-shape";

/** The nodes that the flags ask for. They have no address, so that nothing tries to reach them. */
export class Roster {
  readonly names: readonly string[];
  readonly labelSelector: string;
  readonly status: NodeStatus;

  constructor(private readonly flags: FleetFlags) {
    const { nodes, name, cpu, memory, maxPods } = flags;
    const room = ResourceQuantities.from({ cpu, memory, pods: maxPods }).toResourceList();
    this.names = Array.from({ length: nodes }, (_, index) => `${name}-${index}`);
    this.labelSelector = `${FLEET_LABEL}=${name}`;
    this.status = { capacity: room, allocatable: room, nodeInfo: SYSTEM };
  }

  /** A node's place among the names, or -1. */
  indexOf(name: string): number {
    const index = Number(name.slice(this.flags.name.length + 1));
    return this.names[index] === name ? index : -1;
  }

  draftOf(name: string) {
    const { zones, brands = [[DEFAULT_BRAND]], nodeLabels, registerWithTaints = [] } = this.flags;
    const index = this.indexOf(name);
    // Each zone gets every list of brands, also when there are as many lists as zones.
    const offered = brands[Math.floor(index / zones) % brands.length] ?? [];
    const labels = {
      [HOSTNAME_LABEL]: name,
      "kubernetes.io/os": SYSTEM.operatingSystem,
      "kubernetes.io/arch": SYSTEM.architecture,
      [ZONE_LABEL]: `zone-${index % zones}`,
      ...nodeLabels,
      ...Object.fromEntries(offered.map((brand) => [BRAND_LABEL_PREFIX + brand, "true"])),
      [RUNTIME_LABEL]: "simulated",
      [FLEET_LABEL]: this.flags.name,
    };
    const spec = { taints: [...registerWithTaints] };
    const shape = createHash("sha256")
      .update(JSON.stringify([labels, spec]))
      .digest("hex")
      .slice(0, 12);
    return {
      metadata: { name, labels, annotations: { [SHAPE_ANNOTATION]: shape } },
      spec,
      status: statusOver(this, {}),
    };
  }

  owns({ metadata }: Node): boolean {
    return metadata.labels?.[FLEET_LABEL] === this.flags.name;
  }

  /** Whether a node that an earlier run has left is one of these. */
  includes({ metadata: { name, annotations } }: Node): boolean {
    if (this.indexOf(name) < 0) return false;
    return annotations?.[SHAPE_ANNOTATION] === this.draftOf(name).metadata.annotations[SHAPE_ANNOTATION];
  }
}

const SYSTEM = {
  machineID: "",
  systemUUID: "",
  bootID: "",
  kernelVersion: "",
  osImage: "",
  containerRuntimeVersion: `simulated://${REDDWARF_VERSION}`,
  kubeletVersion: KUBERNETES_VERSION.gitVersion,
  kubeProxyVersion: "",
  operatingSystem: "linux",
  architecture: "amd64",
};
